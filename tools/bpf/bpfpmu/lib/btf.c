// SPDX-License-Identifier: GPL-2.0
/* The running kernel's types.  See btf.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/btf.h"

/* libbpf goes through all the types for each name.  After this many, to sort them pays. */
#define FEW_LOOKUPS		32

/* The BTF of the kernel, or of a module. */
struct object {
	const char *module;
	struct btf *btf;
	int fd;
	int lookups;
	struct named {
		const char *name;
		int id;
	} *functions;
	int nr_functions;
};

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

static struct object *object_of(const char *module)
{
	static struct object *objects;
	static int count;
	struct object object = { .module = module, .btf = kernel_btf() };

	for (int i = 0; i < count; i++) {
		if (!strcmp(objects[i].module ?: "", module ?: ""))
			return &objects[i];
	}

	if (object.btf && module) {
		object.btf = btf__load_module_btf(module, kernel_btf());
		object.fd = open_module_btf(module);
	}
	objects = grow(objects, count, sizeof(object));
	objects[count] = object;
	return &objects[count++];
}

static int by_name(const void *left, const void *right)
{
	const struct named *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static void sort_functions(struct object *object)
{
	__u32 first = object->module ? btf__type_cnt(kernel_btf()) : 1;

	object->functions = xalloc(btf__type_cnt(object->btf) - first + 1, sizeof(struct named));
	for (__u32 id = first; id < btf__type_cnt(object->btf); id++) {
		const struct btf_type *type = btf__type_by_id(object->btf, id);

		if (btf_is_func(type))
			object->functions[object->nr_functions++] = (struct named){
				btf__name_by_offset(object->btf, type->name_off), id,
			};
	}
	qsort(object->functions, object->nr_functions, sizeof(struct named), by_name);
}

static int function_id(struct object *object, const char *name)
{
	const struct named *found;

	if (++object->lookups <= FEW_LOOKUPS)
		return btf__find_by_name_kind(object->btf, name, BTF_KIND_FUNC);

	if (!object->functions)
		sort_functions(object);
	found = bsearch(&(struct named){ name, 0 }, object->functions, object->nr_functions,
			sizeof(*found), by_name);
	return found ? found->id : -ENOENT;
}

bool find_btf_function(const struct ksym *sym, struct btf_function *function)
{
	struct object *object = object_of(sym->module);
	const struct btf *btf = object->btf;
	const struct btf_type *proto;
	const struct ksym *end;

	*function = (struct btf_function){ .module_fd = object->fd };
	if (!btf || function->module_fd < 0)
		return false;

	for (sym = ksym_aliases(sym, &end); sym < end && function->id <= 0; sym++) {
		function->id = function_id(object, sym->name);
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

bool find_btf_original(const struct ksym *sym, struct btf_function *function)
{
	struct object *object = object_of(sym->module);
	int namesakes, others = 0, id;
	const struct btf_type *type;
	char *name;

	if (ksym_copy(sym) && object->btf) {
		name = ksym_source_name(sym);
		ksym_named(name, &others);
		id = function_id(object, name);
		type = id > 0 ? btf__type_by_id(object->btf, id) : NULL;
		*function = (struct btf_function){
			.btf = object->btf, .id = id,
			.proto = type ? btf__type_by_id(object->btf, type->type) : NULL,
		};
		free(name);
	} else {
		find_btf_function(sym, function);
	}

	ksym_named(sym->name, &namesakes);
	return function->proto && namesakes == 1 && others <= 1;
}
