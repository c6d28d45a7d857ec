// SPDX-License-Identifier: GPL-2.0
/* The running kernel's types.  See btf.h. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/btf.h"

#define MAX_REGISTER_ARGS	6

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
	for (__u32 i = 0; i < btf_vlen(proto); i++) {
		if (i == MAX_REGISTER_ARGS || !is_in_register(btf, btf_params(proto)[i].type))
			return false;
	}
	return !proto->type || is_in_register(btf, proto->type);
}
