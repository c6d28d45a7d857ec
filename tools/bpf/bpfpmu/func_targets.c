// SPDX-License-Identifier: GPL-2.0
/* Finding the functions to probe.  See func_targets.h. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debuginfo.h"
#include "elfutils.inc"
#include "func.h"
#include "func_targets.h"

/* A trampoline is slow to attach, but it alone never loses a return. */
#define MAX_TRAMPOLINES	16

static bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

static void add_site(struct targets *targets, struct site site, const char *name, bool from_glob)
{
	/* An alias, or a function that two of the words name. */
	for (const struct site *old = targets->sites; old < targets->sites + targets->nr_sites;
	     old++) {
		if (site.sym ? old->sym && old->sym->start == site.sym->start :
			       old->path && old->offset == site.offset &&
			       !strcmp(old->path, site.path))
			return;
	}

	for (site.row = 0; site.row < targets->nr_functions; site.row++) {
		if (!strcmp(targets->functions[site.row].name, name))
			break;
	}
	if (site.row == MAX_FUNCTIONS)
		die("that is more than the limit of %d functions\nNarrow the globs.",
		    MAX_FUNCTIONS);
	if (site.row == targets->nr_functions) {
		targets->functions = grow(targets->functions, site.row, sizeof(struct function));
		targets->functions[targets->nr_functions++] = (struct function){ name, from_glob };
	}

	targets->sites = grow(targets->sites, targets->nr_sites, sizeof(site));
	targets->sites[targets->nr_sites++] = site;
}

static noreturn void explain(const char *owner, const char *debug_file,
			     const struct near_matches *near, const char *see)
{
	const char *name = near->word;

	if (debug_file && is_inlined_in(debug_file, name))
		die("%s is inlined in %s, so has no entry to probe%s\nTry a caller.", name, owner,
		    near_list(near));

	die("%s has no function %s%s\nSee %s.%s", owner, name, near_list(near), see,
	    debug_file ? "" : "  Without a debug file there is no telling if it is inlined.");
}

void explain_unknown(const char *name)
{
	struct near_matches near = { .word = name };
	int count;
	const struct ksym *all = ksyms(&count);

	if (strchr(name, ':'))
		die("the kernel has no function %s\nA program's path needs a slash: ./%s", name,
		    name);

	for (int i = 0; i < count; i++)
		near_consider(&near, all[i].name);
	explain("the kernel", find_vmlinux(), &near, "/proc/kallsyms");
}

/* Nothing tells which of several namesakes ftrace means, so it must mean all. */
static bool is_traceable(const struct ksym *sym)
{
	const struct ksym *end;

	for (sym = ksym_aliases(sym, &end); sym < end; sym++) {
		int listed = count_traceable(sym->name), namesakes;

		if (listed < 0)
			die("cannot read tracefs's available_filter_functions\n"
			    "Run this as root, with tracefs mounted on /sys/kernel/tracing.");

		ksym_named(sym->name, &namesakes);
		if (listed >= namesakes)
			return true;
	}
	return false;
}

static void add_kernel_functions(struct targets *targets, const char *pattern)
{
	int count, matches = 0, refused = 0;
	const struct ksym *all = ksyms(&count);
	bool glob = is_glob(pattern);

	for (const struct ksym *sym = all; sym < all + count; sym++) {
		if ((glob ? fnmatch(pattern, sym->name, 0) : strcmp(pattern, sym->name)) ||
		    ksym_is_generated(sym) || (glob && strstr(sym->name, ".cold")))
			continue;

		matches++;
		if (glob && !is_traceable(sym))
			refused++;
		else
			add_site(targets, (struct site){ .method = BY_KPROBE, .sym = sym },
				 sym->name, glob);
	}

	if (!matches && !glob)
		explain_unknown(pattern);
	if (matches == refused)
		die("%s matches no kernel function that can be probed\nSee %s/%s.", pattern,
		    tracefs() ?: "tracefs", "available_filter_functions");
	if (refused)
		notice("%s also matches %d functions that cannot be probed", pattern, refused);
}

struct elf_search {
	const char *path, *pattern;
	const char *shown_path;
	int fd;
	elf_t *elf;
	struct near_matches near;
	int matches;
	bool indirect, has_debug_info;
};

/* x86's uprobes emulate a push of a register, a jump, a call and a nop. */
static bool is_emulated(int fd, unsigned long offset)
{
	unsigned char code[2] = {};

	return ON_X86 && pread(fd, code, sizeof(code), offset) > 0 &&
	       ((code[code[0] == 0x41] & 0xf8) == 0x50 || code[0] == 0x90 || code[0] == 0xe8 ||
		code[0] == 0xe9 || code[0] == 0xeb);
}

static void add_elf_symbol(struct targets *targets, struct elf_search *search,
			   const gelf_sym_t *sym, const char *name)
{
	struct site site = { .path = search->path };
	gelf_shdr_t section;

	if (!gelf_getshdr(elf_getscn(search->elf, sym->st_shndx), &section))
		return;

	site.offset = sym->st_value - section.sh_addr + section.sh_offset;
	site.method = is_emulated(search->fd, site.offset) ? BY_EMULATED_UPROBE : BY_STEPPED_UPROBE;
	add_site(targets, site, format_string("%s:%s", search->shown_path, name),
		 is_glob(search->pattern));
	search->matches++;
}

static void search_symbols(struct targets *targets, struct elf_search *search, elf_scn_t *section,
			   const gelf_shdr_t *header)
{
	elf_data_t *data = elf_getdata(section, NULL);
	gelf_ehdr_t file;
	gelf_sym_t sym;

	gelf_getehdr(search->elf, &file);
	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(search->elf, header->sh_link, sym.st_name);
		int type = GELF_ST_TYPE(sym.st_info);

		if (!name || !sym.st_shndx || (type != STT_FUNC && type != STT_GNU_IFUNC))
			continue;

		/* These two are not called, so a return probe would corrupt their stack. */
		if (sym.st_value == file.e_entry || strstr(name, ".cold"))
			continue;

		if (fnmatch(search->pattern, name, 0))
			near_consider(&search->near, name);
		else if (type == STT_GNU_IFUNC)
			search->indirect = true;
		else
			add_elf_symbol(targets, search, &sym, name);
	}
}

static void add_user_functions(struct targets *targets, const char *path, const char *pattern)
{
	struct elf_search search = {
		.path = realpath(path, NULL), .shown_path = path,
		.pattern = pattern, .near.word = pattern,
	};
	elf_scn_t *section = NULL;
	gelf_shdr_t header;
	size_t names;

	search.fd = search.path ? open(search.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (search.fd < 0)
		die("cannot open %s: %s", path, strerror(errno));

	elf_version(EV_CURRENT);
	search.elf = elf_begin(search.fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(search.elf) != ELF_K_ELF || elf_getshdrstrndx(search.elf, &names))
		die("%s is not an ELF file\nFor a script, probe its interpreter.", path);

	while ((section = elf_nextscn(search.elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			search_symbols(targets, &search, section, &header);
		if (!strcmp(elf_strptr(search.elf, names, header.sh_name) ?: "", ".debug_info"))
			search.has_debug_info = true;
	}
	elf_end(search.elf);
	close(search.fd);

	if (!search.matches && search.indirect)
		die("%s in %s only chooses an implementation, so cannot be probed\n"
		    "Name the implementation, if the file has its symbol.", pattern, path);
	if (!search.matches)
		explain(path, search.has_debug_info ? path : NULL, &search.near,
			"what nm lists; C++ names are mangled");
}

static void choose_methods(struct targets *targets)
{
	struct site *end = targets->sites + targets->nr_sites;
	int in_kernel = 0, namesakes;

	for (struct site *site = targets->sites; site < end; site++)
		in_kernel += !!site->sym;

	for (struct site *site = targets->sites; site < end; site++) {
		if (!site->sym)
			continue;

		if (in_kernel <= MAX_TRAMPOLINES && ksym_named(site->sym->name, &namesakes) &&
		    namesakes == 1 && find_btf_function(site->sym, &site->btf))
			site->method = BY_TRAMPOLINE;
		else if (!targets->functions[site->row].from_glob && !is_traceable(site->sym))
			die("%s cannot be probed\n" CANNOT_PROBE_REMEDY, site->sym->name);
	}
}

/* The colon of PATH:SYMBOL, or NULL for a kernel function. */
static const char *find_colon(const char *word)
{
	const char *slash = strrchr(word, '/');
	const char *colon = slash ? strchr(slash, ':') : NULL;

	if (!*word || (slash && (!colon || !colon[1])))
		die_usage("'%s' is not a function\n%s", word,
			  "Write a kernel function, a glob or PATH:SYMBOL.  A command goes after --.");
	return colon;
}

struct targets find_targets(char **words, int nr_words)
{
	struct targets targets = {};

	/* A forgotten "--" is the mistake to name, whatever else is wrong. */
	for (int i = 0; i < nr_words; i++)
		find_colon(words[i]);

	for (int i = 0; i < nr_words; i++) {
		const char *colon = find_colon(words[i]);

		if (colon)
			add_user_functions(&targets, strndup(words[i], colon - words[i]),
					   colon + 1);
		else
			add_kernel_functions(&targets, words[i]);
	}
	choose_methods(&targets);
	return targets;
}
