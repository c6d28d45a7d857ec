// SPDX-License-Identifier: GPL-2.0
/* Functions of known length.  See known.h. */
#include <fcntl.h>
#include <link.h>
#include <string.h>

#include <linux/kernel.h>

#include "../../arch/x86/include/asm/insn.h"
#include "lib/arch.h"
#include "lib/known.h"

#define ARM64_BTI_C		0xd503245f
#define ARM64_RET		0xd65f03c0
#define ARM64_RETAA		0xd65f0bff

#define X86_PAD_SIZE		4
#define X86_FTRACE_SIZE		5

asm(".pushsection .text\n"
	".balign 16\n"
#if defined(__x86_64__)
	"known_stepped: mov %edi, %eax; known_stepped_end: ret\n"
	"known_emulated: nop; known_emulated_end: ret\n"
	"known_nop: nopl (%rax); known_nop_end: ret\n"
	"known_branch: jmp known_branch_end; known_branch_end: ret\n"
	"known_return: mov %edi, %eax; call known_callee; mov %edi, %eax; known_return_end: ret\n"
#elif defined(__aarch64__)
	"known_stepped: mov w0, w1; known_stepped_end: ret\n"
	"known_emulated: adr x0, .; known_emulated_end: ret\n"
	"known_nop: nop; known_nop_end: ret\n"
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
label_t known_nop, known_nop_end;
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
		[PROBE_NOP] = { { known_nop, 2, 1 }, known_nop_end },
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

bool is_known_kernel_function(const char *name)
{
	return !strcmp(name, KNOWN_KERNEL_FUNCTION) || !strcmp(name, KNOWN_IN_RCU) ||
	       !strcmp(name, KNOWN_SEALED);
}

static __u32 arm64_word(const __u8 *code)
{
	__u32 word;

	memcpy(&word, code, sizeof(word));
	return word;
}

/* x86 replaces a pad that nothing needs with a nop of its size. */
bool has_landing_pad(const __u8 *code)
{
	struct insn insn;

	if (!ON_X86)
		return arm64_word(code) == ARM64_BTI_C;
	return !insn_decode(&insn, code, MAX_INSN_SIZE, INSN_MODE_64) &&
	       insn.length == X86_PAD_SIZE;
}

/* A jump is to a return thunk.  ftrace's site can hold one too, and so is not decoded. */
static int count_x86(const __u8 *code, size_t size)
{
	int count = has_landing_pad(code) + 1;
	struct insn insn;

	for (size_t at = has_landing_pad(code) * X86_PAD_SIZE + X86_FTRACE_SIZE;
	     !insn_decode(&insn, code + at, size - at, INSN_MODE_64); at += insn.length) {
		count++;
		if (insn.opcode.bytes[0] == 0xc3 || insn.opcode.bytes[0] == 0xe9)
			return count;
	}
	return 0;
}

static int count_arm64(const __u8 *code, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(__u32)) {
		if (arm64_word(code + at) == ARM64_RET || arm64_word(code + at) == ARM64_RETAA)
			return at / sizeof(__u32) + 1;
	}
	return 0;
}

/* It has no branch but its return.  Frame pointers and hardening make it longer. */
struct known known_kernel_function(const __u8 *code, size_t size)
{
	return (struct known){
		.instructions = ON_X86 ? count_x86(code, size) : count_arm64(code, size),
		.branches = 1,
	};
}
