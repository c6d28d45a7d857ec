// SPDX-License-Identifier: GPL-2.0
/* The arguments and the result of a link, as text.  See arguments.h. */
#include <stdio.h>

#include "lib/btf.h"
#include "why/arguments.h"
#include "why/errnos.h"

/* Above this, an unsigned number is more often flags or an address than a count. */
#define LARGEST_DECIMAL	4095

const char *error_text(int error)
{
	static char number[32];

	snprintf(number, sizeof(number), "errno %d", error);
	return errno_name(error) ?: number;
}

const char *result_text(const struct link *link)
{
	int number = link->result.number;

	if (error_in(link->result))
		return error_text(-number);
	if (!link->result.size || number < 0 || number > 1)
		return NULL;
	if (link->result_type == RETURNS_BOOL)
		return number ? "true" : "false";
	return number ? "1" : link->result_type == RETURNS_POINTER ? "NULL" : "0";
}

static const char *enumerator(const struct btf *btf, const struct btf_type *type, __s64 value)
{
	for (__u32 i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
		if (btf_enum(type)[i].val == value)
			return btf__name_by_offset(btf, btf_enum(type)[i].name_off);
	}
	return NULL;
}

static void describe(const struct btf *btf, const struct btf_type *type, __u64 raw, char *text,
		     size_t size)
{
	int unused = btf_is_ptr(type) ? 0 : 64 - 8 * type->size;
	__s64 with_sign = (__s64)(raw << unused) >> unused;
	__u64 value = raw << unused >> unused;

	if (btf_is_ptr(type))
		snprintf(text, size, value ? "%#llx" : "NULL", value);
	else if (enumerator(btf, type, with_sign))
		snprintf(text, size, "%s", enumerator(btf, type, with_sign));
	else if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_BOOL)
		snprintf(text, size, value ? "true" : "false");
	else if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_SIGNED)
		snprintf(text, size, "%lld", with_sign);
	else
		snprintf(text, size, value > LARGEST_DECIMAL ? "%#llx" : "%llu", value);
}

int describe_arguments(const struct link *link, struct argument arguments[MAX_ARGUMENTS])
{
	struct btf_function function;
	int count = 0;

	if (link->unseen || ksym_copy(link->function) ||
	    !find_btf_original(link->function, &function))
		return 0;

	/* One that takes no register of its own, or two, leaves the places of the rest in doubt. */
	for (; count < MAX_ARGUMENTS && count < (int)btf_vlen(function.proto); count++) {
		const struct btf_param *param = &btf_params(function.proto)[count];
		const struct btf_type *type =
			btf__type_by_id(function.btf, btf__resolve_type(function.btf, param->type));

		if (!type || (!btf_is_ptr(type) && (!type->size || type->size > sizeof(long))))
			break;
		arguments[count].name = btf__name_by_offset(function.btf, param->name_off);
		describe(function.btf, type, link->arguments[count], arguments[count].value,
			 sizeof(arguments[count].value));
	}
	return count;
}
