// SPDX-License-Identifier: GPL-2.0
/* The CPUs' recorder of branches.  See recorder.h. */
#include <string.h>

#include "cli/describe.h"
#include "cli/options.h"
#include "lib/near.h"
#include "lib/programs.h"
#include "why/recorder.h"

static __u64 parse_branch_kind(const char *name)
{
	static const struct {
		const char *name;
		__u64 bit;
	} kinds[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	};
	struct near_matches near = { .word = name };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strcasecmp(name, kinds[i].name))
			return kinds[i].bit;
		near_consider(&near, kinds[i].name);
	}
	die_usage("there is no kind of branch '%s'%s\n%s", name, near_list(&near),
		  "The kinds are any, any_call, any_ret, call, cond, ind_call and ind_jmp.");
}

__u64 parse_branches(const char *text)
{
	char *rest = format_string("%s", text);
	__u64 filter = PERF_SAMPLE_BRANCH_KERNEL;

	while (rest)
		filter |= parse_branch_kind(strsep(&rest, ","));
	return filter == PERF_SAMPLE_BRANCH_KERNEL ? filter | PERF_SAMPLE_BRANCH_ANY : filter;
}

/* This event takes no samples.  It keeps the recorder running. */
static struct error *open_recorder(__u64 filter, struct counter *recorder)
{
	struct event_list list;
	struct error *err = parse_events("cycles", &list);

	if (err)
		return err;

	list.events->name = "the branch recorder";
	for (int i = 0; i < list.events->nr_variants; i++) {
		list.events->variants[i].attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
		list.events->variants[i].attr.branch_sample_type = filter;
	}

	describe_events(&list);
	err = open_where_wanted(list.events, options.scope.cpus, recorder);
	if (!err && !cpus_counting(recorder))
		err = failure("the branch recorder is in use with another filter, or %s",
			      "no counter is free\nStop whatever else is using the PMU.");
	return err;
}

const struct counter *start_recorder(__u64 filter, bool required)
{
	struct counter *recorder = xalloc(1, sizeof(*recorder));
	struct error *err = open_recorder(filter, recorder);

	if (!err && try_helper(BPF_FUNC_get_branch_snapshot))
		err = failure("programs cannot call bpf_get_branch_snapshot()\n"
			      "Use Linux 5.16 or later.");
	if (err && required)
		die(err);
	if (err)
		notice("%.*s\n" WITHOUT_LBR, (int)strcspn(err->text, "\n"),
		       err->text);
	return err ? NULL : recorder;
}
