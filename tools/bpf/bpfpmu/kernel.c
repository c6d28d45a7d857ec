// SPDX-License-Identifier: GPL-2.0
/* What the running kernel has.  See kernel.h. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "kernel.h"

#define MAX_REGISTER_ARGS	6
#define MAX_FUNCTION_SIZE	0x100000

static struct ksym *symbols;
static int nr_symbols;
static const struct ksym *buckets[1 << 15];

static const struct ksym **bucket_of(const char *name)
{
	unsigned int hash = 0;

	while (*name)
		hash = hash * 31 + *name++;
	return &buckets[hash % COUNT_OF(buckets)];
}

static int by_address(const void *left, const void *right)
{
	const struct ksym *a = left, *b = right;

	/* Of aliases, such as __do_sys_f and __x64_sys_f, keep an order. */
	return a->start != b->start ? (a->start > b->start) - (a->start < b->start) :
				      strcmp(b->name, a->name);
}

/* Of the padding in front of a function, or of the edge of a section. */
static bool is_marker(const char *name)
{
	return !strncmp(name, "__", 2) &&
	       (!strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6) ||
		strstr(name, "_text_start") || strstr(name, "_text_end") ||
		!strncmp(name, "__indirect_thunk_", 17));
}

static void add_symbol(char *line)
{
	char *type, *name, *module;
	__u64 start = strtoull(line, &type, 16);

	if (!type[0] || !type[1] || !strchr("tTwW", type[1]))
		return;

	module = type + 3;
	name = strsep(&module, "\t\n");
	if (is_marker(name))
		return;

	symbols = grow(symbols, nr_symbols, sizeof(*symbols));
	symbols[nr_symbols++] = (struct ksym){
		.start = start, .name = strdup(name),
		.module = module && *module == '[' ? strndup(module + 1, strcspn(module + 1, "]")) :
						     NULL,
	};
}

void ksyms_reload(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];

	if (!file)
		die("cannot open /proc/kallsyms: %s\nUse a kernel with CONFIG_KALLSYMS.",
		    strerror(errno));

	/* The old array stays, as others point into it. */
	symbols = NULL;
	nr_symbols = 0;
	while (fgets(line, sizeof(line), file))
		add_symbol(line);
	fclose(file);

	qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
	if (!nr_symbols || !symbols[nr_symbols - 1].start)
		die("/proc/kallsyms hides its addresses\n"
		    "Run this as root, with the sysctl kernel.kptr_restrict below 2.");

	memset(buckets, 0, sizeof(buckets));
	for (struct ksym *sym = symbols; sym < symbols + nr_symbols; sym++) {
		sym->next_in_bucket = *bucket_of(sym->name);
		*bucket_of(sym->name) = sym;
	}
}

const struct ksym *ksyms(int *count)
{
	if (!symbols)
		ksyms_reload();
	*count = nr_symbols;
	return symbols;
}

const struct ksym *ksym_at(__u64 address)
{
	int low = 0, high;
	const struct ksym *all = ksyms(&high);

	while (low < high) {
		int middle = low + (high - low) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - all[low - 1].start < MAX_FUNCTION_SIZE ? &all[low - 1] : NULL;
}

const struct ksym *ksym_named(const char *name, int *count)
{
	const struct ksym *first = NULL;
	int matches = 0;

	if (!symbols)
		ksyms_reload();

	for (const struct ksym *sym = *bucket_of(name); sym; sym = sym->next_in_bucket) {
		if (!strcmp(sym->name, name)) {
			first = sym;
			matches++;
		}
	}
	if (count)
		*count = matches;
	return first;
}

const struct ksym *ksym_aliases(const struct ksym *sym, const struct ksym **end)
{
	const struct ksym *first = ksym_at(sym->start);

	*end = first + 1;
	while (first > symbols && first[-1].start == sym->start)
		first--;
	return first;
}

bool ksym_is_generated(const struct ksym *sym)
{
	return sym->module && (!strcmp(sym->module, "bpf") ||
			       !strncmp(sym->module, "__builtin__", 11));
}

struct btf *kernel_btf(void)
{
	static struct btf *btf;

	if (!btf)
		btf = btf__load_vmlinux_btf();
	return btf;
}

bool kernel_has_type(const char *name, int kind)
{
	return kernel_btf() && btf__find_by_name_kind(kernel_btf(), name, kind) > 0;
}

static int open_module_btf(const char *module)
{
	for (__u32 id = 0; !bpf_btf_get_next_id(id, &id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (long)name, .name_len = sizeof(name) };
		__u32 size = sizeof(info);
		int fd = bpf_btf_get_fd_by_id(id);

		if (fd < 0)
			continue;
		if (!bpf_btf_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			return fd;
		close(fd);
	}
	return -ENOENT;
}

static bool is_in_register(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

	return type && (btf_is_ptr(type) || btf_is_any_enum(type) ||
			(btf_is_int(type) && type->size <= sizeof(__u64)));
}

bool find_btf_function(const struct ksym *sym, struct btf_function *function)
{
	const struct btf *btf = kernel_btf();
	const struct btf_type *proto;
	const struct ksym *end;

	*function = (struct btf_function){};
	if (btf && sym->module) {
		btf = btf__load_module_btf(sym->module, kernel_btf());
		function->module_fd = open_module_btf(sym->module);
	}
	if (!btf || function->module_fd < 0)
		return false;

	for (sym = ksym_aliases(sym, &end); sym < end && function->id <= 0; sym++) {
		function->id = btf__find_by_name_kind(btf, sym->name, BTF_KIND_FUNC);
		function->name = sym->name;
	}
	if (function->id < 0)
		return false;

	proto = btf__type_by_id(btf, btf__type_by_id(btf, function->id)->type);
	function->btf = btf;
	function->proto = proto;
	for (int i = 0; i < btf_vlen(proto); i++) {
		if (i == MAX_REGISTER_ARGS || !is_in_register(btf, btf_params(proto)[i].type))
			return false;
	}
	return !proto->type || is_in_register(btf, proto->type);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

int count_traceable(const char *name)
{
	static char **names;
	static int nr_names;
	char line[1024], **first, **last;
	FILE *file;

	if (!names) {
		file = fopen(format_string("%s/available_filter_functions", tracefs() ?: ""), "re");
		while (file && fgets(line, sizeof(line), file)) {
			names = grow(names, nr_names, sizeof(*names));
			names[nr_names++] = strndup(line, strcspn(line, "\n "));
		}
		if (file)
			fclose(file);
		if (!names)
			return -1;
		qsort(names, nr_names, sizeof(*names), by_text);
	}

	first = bsearch(&name, names, nr_names, sizeof(*names), by_text);
	if (!first)
		return 0;

	for (last = first; last + 1 < names + nr_names && !strcmp(last[1], name);)
		last++;
	while (first > names && !strcmp(first[-1], name))
		first--;
	return last - first + 1;
}

__u64 count_skipped(int fd)
{
	struct bpf_prog_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	return bpf_prog_get_info_by_fd(fd, &info, &size) ? 0 : info.recursion_misses;
}

int try_helper(enum bpf_func_id helper)
{
	int ret = libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helper, NULL);

	return ret > 0 ? 0 : ret ?: -EOPNOTSUPP;
}

/* Whatever else is wrong, a kernel that does not know the flag says -EINVAL. */
bool kernel_has_at_probe(void)
{
	const struct bpf_insn insns[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = 1, .src_reg = 10 },
		{ .code = BPF_ALU64 | BPF_ADD | BPF_K, .dst_reg = 1, .imm = -24 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 2, .imm = 24 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 3, .imm = AT_PROBE },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_branch_snapshot },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct bpf_test_run_opts run = { .sz = sizeof(run) };
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", insns,
			       COUNT_OF(insns), NULL);
	bool known = fd >= 0 && !bpf_prog_test_run_opts(fd, &run) && (int)run.retval != -EINVAL;

	close(fd);
	return known;
}
