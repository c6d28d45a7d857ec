// SPDX-License-Identifier: GPL-2.0
/* Functions of known length.  See known.h. */
#include <link.h>

#include "lib/known.h"

asm(".text\n"
	".globl known_stepped, known_emulated\n"
#if defined(__x86_64__)
	"known_stepped: mov %edi, %eax; ret\n"
	"known_emulated: push %rbx; pop %rbx; ret\n"
#elif defined(__aarch64__)
	"known_stepped: mov w0, w1; ret\n"
	"known_emulated: nop; nop; ret\n"
#else
#error "bpfpmu has no functions of known length for this architecture"
#endif
);

/* The program itself is the first object.  Turns an address into a file offset. */
static int find_offset(struct dl_phdr_info *info, size_t size, void *place)
{
	unsigned long *offset = place;

	for (int i = 0; size >= sizeof(*info) && i < info->dlpi_phnum; i++) {
		unsigned long inside = *offset - info->dlpi_addr - info->dlpi_phdr[i].p_vaddr;

		if (info->dlpi_phdr[i].p_type == PT_LOAD && inside < info->dlpi_phdr[i].p_filesz) {
			*offset = info->dlpi_phdr[i].p_offset + inside;
			break;
		}
	}
	return 1;
}

struct site own_site(void (*function)(void))
{
	struct site site = { .path = "/proc/self/exe", .offset = (unsigned long)function };

	dl_iterate_phdr(find_offset, &site.offset);
	return site;
}
