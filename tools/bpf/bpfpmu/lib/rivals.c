// SPDX-License-Identifier: GPL-2.0
/* Finding other tracers.  See rivals.h. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bpf/calls.h"
#include "lib/files.h"
#include "lib/interrupts.h"
#include "lib/known.h"
#include "lib/multi.h"
#include "lib/rivals.h"

#define LSM_HOOK	"bpf_lsm_"

/* To list this many functions, with a probe on all that the listing calls, takes too long. */
#define MAX_LISTED	(2 * MAX_FUNCTIONS)

/*
 * Another bpfpmu's calibration is inside no call of ours, an interrupt is no part of what a call
 * must do, and a security module is no tracer.
 */
static void note_rival(struct rivals *rivals, const struct targets *targets, const struct ksym *sym)
{
	const struct site *site = sym ? find_site(targets, sym) : NULL;

	if (site)
		rivals->in_row[site->row] = true;
	else if (!sym || is_known_kernel_function(sym->name) || is_interrupt_entry(sym->name) ||
		 !strncmp(sym->name, LSM_HOOK, strlen(LSM_HOOK)))
		return;
	rivals->anywhere = true;
}

static bool get_info(int fd, struct bpf_link_info *info)
{
	__u32 size = sizeof(*info);

	return !bpf_link_get_info_by_fd(fd, info, &size);
}

static bool is_own(const struct probes *own, __u32 id)
{
	struct bpf_link_info info;

	for (int i = 0; i < own->count; i++) {
		memset(&info, 0, sizeof(info));
		if (get_info(own->links[i].fd, &info) && info.id == id)
			return true;
	}
	return false;
}

static __u64 *kprobe_addresses(int fd, const struct bpf_link_info *info, __u32 *count)
{
	__u64 *addresses = xalloc(info->kprobe_multi.count + 1, sizeof(*addresses));
	struct bpf_link_info more;

	memset(&more, 0, sizeof(more));
	more.kprobe_multi.addrs = (unsigned long)addresses;
	more.kprobe_multi.count = info->kprobe_multi.count;
	*count = get_info(fd, &more) ? info->kprobe_multi.count : 0;
	return addresses;
}

/* Programs can share a trampoline, or an fprobe's hook, and ftrace then knows of only one user. */
static void look_at_link(struct rivals *rivals, const struct targets *targets, int fd,
			 const struct bpf_link_info *info)
{
	__u64 *addresses;
	__u32 count = 0;

	if (info->type == BPF_LINK_TYPE_TRACING) {
		for (int i = 0; i < targets->nr_sites; i++) {
			if ((__u32)targets->sites[i].btf.id == info->tracing.target_btf_id)
				note_rival(rivals, targets, targets->sites[i].sym);
		}
	}

	if (info->type == BPF_LINK_TYPE_KPROBE_MULTI)
		addresses = kprobe_addresses(fd, info, &count);
	else
		addresses = multi_link_addresses(fd, info, &count);
	for (__u32 i = 0; i < count; i++)
		note_rival(rivals, targets, ksym_at(addresses[i]));
	free(addresses);
}

/* Returns whether there is a new one of another's.  One that is being made does not open yet. */
static bool look_at_links(struct rivals *rivals, const struct targets *targets,
			  const struct probes *own)
{
	struct bpf_link_info info;
	bool found = false;

	for (__u32 id; !bpf_link_get_next_id(rivals->last_link, &id); rivals->last_link = id) {
		int fd = is_own(own, id) ? -ENOENT : bpf_link_get_fd_by_id(id);

		if (fd == -EAGAIN)
			break;
		if (fd < 0)
			continue;

		memset(&info, 0, sizeof(info));
		if (get_info(fd, &info) && info.type != BPF_LINK_TYPE_RAW_TRACEPOINT) {
			look_at_link(rivals, targets, fd, &info);
			found = true;
		}
		close(fd);
	}
	return found;
}

static int own_users(const struct site *site, const struct probes *own)
{
	for (int i = 0; site && site->method == BY_KPROBE && i < own->count; i++) {
		if (own->links[i].method == BY_KPROBE && own->links[i].exit)
			return 2;
	}
	return site && own->count;
}

/* A line is "name [module] (users)" and more.  Of namesakes, ours is taken to be meant. */
static void look_at_ftrace(struct rivals *rivals, const struct targets *targets,
			   const struct probes *own)
{
	const char *tracefs = tracefs__mountpoint();
	char *path = format_string("%s/enabled_functions", tracefs ?: ""), line[4096];
	FILE *file = tracefs ? fopen(path, "re") : NULL;

	while (file && fgets(line, sizeof(line), file)) {
		const char *users = strstr(line, " (");
		const struct ksym *sym;
		int namesakes = 0;

		line[strcspn(line, " \t")] = '\0';
		sym = users && *line ? ksym_named(line, &namesakes) : NULL;
		for (int i = 0; namesakes > 1 && i < targets->nr_sites; i++) {
			if (!strcmp(targets->sites[i].sym->name, line))
				sym = targets->sites[i].sym;
		}
		if (sym && atoi(users + 2) > own_users(find_site(targets, sym), own))
			note_rival(rivals, targets, sym);
	}
	if (file)
		fclose(file);
	free(path);
}

void look_for_rivals(struct rivals *rivals, const struct targets *targets,
		     const struct probes *own, bool thorough)
{
	rivals->in_row = rivals->in_row ?: xalloc(targets->nr_rows, sizeof(bool));
	if (targets->nr_sites && (look_at_links(rivals, targets, own) || thorough) &&
	    (targets->nr_sites < MAX_LISTED || !own->count))
		look_at_ftrace(rivals, targets, own);
}
