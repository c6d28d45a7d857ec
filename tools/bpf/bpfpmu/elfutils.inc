/* SPDX-License-Identifier: GPL-2.0 */
/* elfutils' types, spelt as the kernel's style and checkpatch want them. */
#ifndef BPFPMU_ELFUTILS_INC
#define BPFPMU_ELFUTILS_INC

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gelf.h>

typedef Dwarf dwarf_t;
typedef Dwarf_Attribute dwarf_attribute_t;
typedef Dwarf_Die dwarf_die_t;
typedef Dwarf_Files dwarf_files_t;
typedef Dwfl dwfl_t;
typedef Dwfl_Callbacks dwfl_callbacks_t;
typedef Dwfl_Line dwfl_line_t;
typedef Dwfl_Module dwfl_module_t;
typedef Elf elf_t;
typedef Elf_Data elf_data_t;
typedef Elf_Scn elf_scn_t;
typedef GElf_Ehdr gelf_ehdr_t;
typedef GElf_Shdr gelf_shdr_t;
typedef GElf_Sym gelf_sym_t;

#endif /* BPFPMU_ELFUTILS_INC */
