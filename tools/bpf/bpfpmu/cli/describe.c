// SPDX-License-Identifier: GPL-2.0
/* What -v says about events.  See describe.h. */
#include <stdio.h>

#include "cli/describe.h"
#include "cli/options.h"

static void describe_field(const char *name, const char *format, __u64 value)
{
	if (!value)
		return;

	fprintf(stderr, "  %-32s ", name);
	fprintf(stderr, format, value);
}

/* Only the event that @leads a group is opened as pinned or exclusive. */
static void describe_event(const struct event *event, bool leads)
{
	for (int i = 0; i < event->nr_variants; i++) {
		const struct perf_event_attr *attr = &event->variants[i].attr;
		struct perf_cpu_map *cpus = event->variants[i].cpus;

		notice("%s, on %s%s%s:", event->name,
		       cpus ? format_string("CPUs %s", format_cpus(cpus)) : "all CPUs",
		       event->group ? ", in the group " : "",
		       event->group ? event->group->text : "");
		describe_field("type", "%llu\n", attr->type);
		describe_field("config", "%#llx\n", attr->config);
		describe_field("config1", "%#llx\n", attr->config1);
		describe_field("config2", "%#llx\n", attr->config2);
		describe_field("config3", "%#llx\n", attr->config3);
		describe_field("bp_type", "%llu\n", attr->bp_type);
		describe_field("pinned", "%llu\n", leads && attr->pinned);
		describe_field("exclusive", "%llu\n", leads && attr->exclusive);
		describe_field("exclude_user", "%llu\n", attr->exclude_user);
		describe_field("exclude_kernel", "%llu\n", attr->exclude_kernel);
		describe_field("exclude_hv", "%llu\n", attr->exclude_hv);
		describe_field("exclude_idle", "%llu\n", attr->exclude_idle);
		describe_field("exclude_host", "%llu\n", attr->exclude_host);
		describe_field("exclude_guest", "%llu\n", attr->exclude_guest);
	}
}

void describe_events(const struct event_list *list)
{
	for (int i = 0; options.verbose && i < list->count; i += group_size(list, i)) {
		for (int j = 0; j < group_size(list, i); j++)
			describe_event(&list->events[i + j], !j);
	}
}
