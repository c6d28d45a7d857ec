// SPDX-License-Identifier: GPL-2.0
/* Functions of known length.  See known.h. */
#include <fcntl.h>
#include <link.h>

#include "lib/known.h"

asm(".pushsection .text\n"
	".balign 16\n"
#if defined(__x86_64__)
	"known_stepped: mov %edi, %eax; known_stepped_end: ret\n"
	"known_emulated: nop; known_emulated_end: ret\n"
	"known_branch: jmp known_branch_end; known_branch_end: ret\n"
	"known_return: mov %edi, %eax; call known_callee; mov %edi, %eax; known_return_end: ret\n"
#elif defined(__aarch64__)
	"known_stepped: mov w0, w1; known_stepped_end: ret\n"
	"known_emulated: adr x0, .; known_emulated_end: ret\n"
	"known_branch: b known_branch_end; known_branch_end: ret\n"
	"known_return: mov x1, x30; bl known_callee; mov x30, x1; known_return_end: ret\n"
#else
#error "bpfpmu has no functions of known length for this architecture"
#endif
	"known_callee: ret\n"
	".popsection\n"
);

typedef void label_t(void);

#pragma GCC visibility push(hidden)
label_t known_stepped, known_stepped_end, known_emulated, known_emulated_end;
label_t known_branch, known_branch_end, known_return, known_return_end, known_callee;
#pragma GCC visibility pop

/* The program itself is the first object.  It need not have symbols, or be readable as ELF. */
static int add_segments(struct dl_phdr_info *info, size_t size, void *image)
{
	for (int i = 0; size >= sizeof(*info) && i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *header = &info->dlpi_phdr[i];

		if (header->p_type == PT_LOAD)
			*probe_append(&((struct probe_image *)image)->segments) =
				(struct probe_segment){
					.address = info->dlpi_addr + header->p_vaddr,
					.size = header->p_filesz, .offset = header->p_offset,
				};
	}
	return 1;
}

static void add_known_site(struct probe_file *file, void (*label)(void), int roles, int step,
			   int row)
{
	*probe_append(&file->sites) = (struct probe_site){
		.address = (unsigned long)label, .roles = roles, .step = step,
		.word = sizeof(long), .row = row,
	};
}

struct known known_user_function(enum probe_step step, int row, struct probe_file *file)
{
	static const struct {
		struct known known;
		void (*end)(void);
	} functions[PROBE_NR_STEPS] = {
		[PROBE_STEPPED] = { { known_stepped, 2, 1 }, known_stepped_end },
		[PROBE_EMULATED] = { { known_emulated, 2, 1 }, known_emulated_end },
		[PROBE_EMULATED_BRANCH] = { { known_branch, 2, 2 }, known_branch_end },
		[PROBE_STEPPED_RETURN] = { { known_return, 5, 3 }, known_return_end },
	};
	bool of_return = step == PROBE_STEPPED_RETURN;

	*file = (struct probe_file){ .image.fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC) };
	dl_iterate_phdr(add_segments, &file->image);
	add_known_site(file, functions[step].known.in_user_space, PROBE_ENTRY,
		       of_return ? PROBE_STEPPED : step, row);
	add_known_site(file, functions[step].end, PROBE_RETURN, PROBE_STEPPED_RETURN, row);
	if (of_return)
		add_known_site(file, known_callee, 0, step, row);
	return functions[step].known;
}
