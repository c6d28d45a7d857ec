// SPDX-License-Identifier: GPL-2.0
/* Links for many functions.  See multi.h. */
#include <errno.h>
#include <string.h>

#include <bpf/libbpf.h>

#include "lib/ksyms.h"
#include "lib/multi.h"

#ifdef bpf_tracing_multi_opts__last_field

bool has_multi_links(void)
{
	return ksym_named("bpf_tracing_multi_link_release", NULL);
}

enum bpf_attach_type multi_attach_type(bool exit)
{
	return exit ? BPF_TRACE_FEXIT_MULTI : BPF_TRACE_FENTRY_MULTI;
}

int create_multi_link(int prog, bool exit, const __u32 *ids, const __u64 *cookies, __u32 count)
{
	struct bpf_link_create_opts create;

	memset(&create, 0, sizeof(create));
	create.sz = sizeof(create);
	create.tracing_multi.ids = ids;
	create.tracing_multi.cookies = cookies;
	create.tracing_multi.cnt = count;
	return bpf_link_create(prog, 0, multi_attach_type(exit), &create);
}

__u64 *multi_link_addresses(int fd, const struct bpf_link_info *info, __u32 *count)
{
	struct bpf_link_info more;
	__u32 size = sizeof(more);
	__u64 *addresses;

	if (info->type != BPF_LINK_TYPE_TRACING_MULTI)
		return NULL;

	addresses = xalloc(info->tracing_multi.count, sizeof(*addresses));
	memset(&more, 0, sizeof(more));
	more.tracing_multi.addrs = (unsigned long)addresses;
	more.tracing_multi.count = info->tracing_multi.count;
	*count = bpf_link_get_info_by_fd(fd, &more, &size) ? 0 : info->tracing_multi.count;
	return addresses;
}

#else

bool has_multi_links(void)
{
	return false;
}

enum bpf_attach_type multi_attach_type(bool exit __maybe_unused)
{
	return __MAX_BPF_ATTACH_TYPE;
}

int create_multi_link(int prog __maybe_unused, bool exit __maybe_unused,
		      const __u32 *ids __maybe_unused, const __u64 *cookies __maybe_unused,
		      __u32 count __maybe_unused)
{
	return -EOPNOTSUPP;
}

__u64 *multi_link_addresses(int fd __maybe_unused, const struct bpf_link_info *info __maybe_unused,
			    __u32 *count __maybe_unused)
{
	return NULL;
}

#endif
