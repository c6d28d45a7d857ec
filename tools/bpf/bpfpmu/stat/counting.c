// SPDX-License-Identifier: GPL-2.0
/* This session's leaders and ledgers.  See counting.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>

#include "lib/gaps.h"
#include "lib/programs.h"
#include "stat/accounts.h"
#include "stat/counting.h"
#include "stat/coverage.h"
#include "stat/options.h"

#define MANY_LEDGERS	16

/* One for each PMU of each event. */
static struct source {
	int event;
	struct leader *leader;
	struct ledger ledger;
	bool *wanted;			/* for each CPU */
	struct reader reader;		/* if it is by task */
	struct ledger_cpu *taken;	/* if not: each CPU's state, as last read */

	/* As at the start, or as last seen. */
	__u64 losses, missed_tasks, missed_cgroups, hotplugs, rough_moves, flushed_moves;
} *sources;
static int nr_sources;

static struct stat_report *report;

static bool is_by_task(void)
{
	return !options.scope.all_tasks || stat_options.split || report->cgroups->count;
}

/* An event's first ledger also has the CPUs that none of its PMUs covers. */
static bool has_cpu(const struct leader *leader, int cpu)
{
	if (!cpu_is_in(options.scope.cpus, cpu))
		return false;
	if (!event_on_cpu(leader->event, cpu))
		return leader->variant == leader->event->variants;
	return cpu_is_in(leader->variant->cpus, cpu);
}

static void open_source(struct source *source)
{
	struct ledger_kind kind = { .by_task = is_by_task() };

	source->wanted = xalloc(possible_cpus(), sizeof(bool));
	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		source->wanted[cpu] = has_cpu(source->leader, cpu);

	kind.by_cpu = kind.by_task && stat_options.per_cpu;
	source->ledger = open_ledger(source->leader, kind, source->wanted,
				     nr_sources > MANY_LEDGERS);
	source->taken = xalloc(possible_cpus(), sizeof(*source->taken));
	source->reader = (struct reader){
		.ledger = &source->ledger, .cgroups = report->cgroups, .rows = &report->rows,
		.event = source->event,
	};
}

/* How many sources, from @first on, are one group or a lone event. */
static int together(const struct source *first)
{
	const struct group *group = first->leader->event->group;
	int count = 1;

	while (group && first + count < sources + nr_sources &&
	       first[count].leader->event->group == group)
		count++;
	return count;
}

void open_counting(struct stat_report *results)
{
	const struct event_list *events = results->events;
	struct leader *leaders = xalloc(events->count * MAX_CORE_PMUS, sizeof(*leaders));

	report = results;
	sources = xalloc(events->count * MAX_CORE_PMUS, sizeof(*sources));
	start_coverage(events, is_by_task());

	for (int i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		for (int j = 0; j < event->nr_variants; j++, nr_sources++) {
			struct leader *leader = &leaders[nr_sources];

			*leader = (struct leader){ .event = event, .variant = &event->variants[j] };
			sources[nr_sources] = (struct source){ .event = i, .leader = leader };
		}
	}
	for (struct source *first = sources; first < sources + nr_sources; first += together(first))
		or_die(get_leaders(first->leader, together(first), stat_options.attr_map));
	for (int i = 0; i < nr_sources; i++)
		open_source(&sources[i]);
}

int count_private_events(void)
{
	int count = 0, last = -1;

	for (const struct source *source = sources; source < sources + nr_sources; source++) {
		if (!source->leader->shared && source->event != last) {
			last = source->event;
			count++;
		}
	}
	return count;
}

static void flush_all(bool first)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		for (const struct source *source = sources; source < sources + nr_sources;
		     source++) {
			int counts = source->wanted[cpu] ?
				     flush_ledger(&source->ledger, cpu, FLUSH_ONLY) : -ENXIO;

			if (counts >= 0)
				note_cpu(source->event, cpu, counts, first);
			else if (source->wanted[cpu])
				note_offline_cpu(source->event, cpu);
		}
	}
}

static bool lacks_cpu(const struct source *first, int cpu)
{
	for (const struct source *source = first; source < first + together(first); source++) {
		if (source->wanted[cpu] && event_on_cpu(source->leader->event, cpu) &&
		    !flush_ledger(&source->ledger, cpu, FLUSH_ONLY))
			return true;
	}
	return false;
}

/* In the leader's own map, so that all of its sessions count there again, perf's too. */
static void reopen(const struct source *first, int cpu)
{
	int count = together(first);
	struct error *err;

	lock_leaders();
	if (lacks_cpu(first, cpu)) {
		close_on_cpu(first->leader, count, cpu);
		for (int i = 0; i < count; i++)
			flush_ledger(&first[i].ledger, cpu, FLUSH_FOR_NEW_EVENT);

		/* The CPU is then marked as left out. */
		err = open_on_cpu(first->leader, count, cpu);
		if (err)
			free(err->text);
		free(err);
	}
	unlock_leaders();
}

static bool has_changed(__u64 *seen, __u64 now)
{
	bool changed = *seen != now;

	*seen = now;
	return changed;
}

static void follow_hotplug(void)
{
	for (struct source *first = sources; first < sources + nr_sources;
	     first += together(first)) {
		if (!has_changed(&first->hotplugs, first->ledger.state->hotplugs))
			continue;

		for (int cpu = 0; cpu < possible_cpus(); cpu++) {
			if (lacks_cpu(first, cpu))
				reopen(first, cpu);
		}
	}
}

static __u64 skipped_by(const int *programs, int count)
{
	__u64 total = 0;

	for (int i = 0; i < count; i++)
		total += count_skipped(programs[i]);
	return total;
}

static unsigned int new_gaps(struct source *source)
{
	const struct ledger *ledger = &source->ledger;
	__u64 tasks = skipped_by(ledger->follows_tasks, ARRAY_SIZE(ledger->follows_tasks));
	__u64 cgroups = skipped_by(ledger->follows_cgroups, ARRAY_SIZE(ledger->follows_cgroups));
	bool lost = has_changed(&source->losses, ledger->state->losses) || source->reader.overrun;
	bool moved = has_changed(&source->rough_moves, ledger->state->rough_moves);
	unsigned int gaps = lost ? GAP_TASK : 0;

	/* A fork that was missed leaves a process out for good. */
	if ((has_changed(&source->missed_tasks, tasks) || source->reader.overrun) &&
	    !options.scope.all_tasks)
		note_missed_tasks();
	source->reader.overrun = false;

	if (has_changed(&source->missed_cgroups, cgroups) && report->cgroups->count) {
		report->cgroups->stale = true;
		gaps |= GAP_PROBE;
	}
	if (moved && report->cgroups->count)
		gaps |= GAP_MOVE;
	return gaps;
}

static void note_misses(bool first)
{
	for (int i = 0; i < report->events->count; i++) {
		const struct tracepoint *tracepoint = report->events->events[i].tracepoint;

		note_skipped(i, tracepoint ? tracepoint_misses(tracepoint) : 0);
	}
	for (struct source *source = sources; is_by_task() && source < sources + nr_sources;
	     source++)
		note_gaps(source->event, new_gaps(source));
	if (first)
		forget_gaps(true);
}

/* Each CPU's share is scaled by itself, as they differ both in their work and in their turns. */
static void read_cpus(struct source *source, bool counting)
{
	struct ledger_cpu *now = xalloc(possible_cpus(), sizeof(*now));
	int zero = 0;

	if (bpf_map_lookup_elem(source->ledger.cpus, &zero, now))
		die(failure("cannot read the counts: %s", strerror(errno)));

	for (int cpu = 0; counting && cpu < possible_cpus(); cpu++) {
		struct share news = share_since(&source->taken[cpu].total, &now[cpu].total);
		struct stat_row *row;

		if (!news.enabled && !news.absent)
			continue;
		row = whole_row(&report->rows, 0, stat_options.per_cpu ? cpu : ANY);
		add_share(&row->sums[source->event], &news, true);
	}
	free(source->taken);
	source->taken = now;
}

/* A CPU or a cgroup has its row even if nothing ran. */
static void add_empty_rows(void)
{
	for (int cgroup = 0; cgroup < (report->cgroups->count ?: 1); cgroup++) {
		for (int cpu = 0; cpu < possible_cpus(); cpu++) {
			if (cpu_was_seen(0, cpu))
				whole_row(&report->rows, cgroup, stat_options.per_cpu ? cpu : ANY);
		}
	}
}

void start_counting(pid_t command)
{
	for (int i = 0; i < nr_sources; i++)
		sources[i].hotplugs = sources[i].ledger.state->hotplugs;
	note_misses(true);

	for (int i = 0; i < nr_sources && is_by_task(); i++)
		watch_log(&sources[i].reader);
	scan_cgroups(report->cgroups);
	flush_all(true);
	for (int i = 0; i < nr_sources; i++) {
		if (is_by_task())
			start_reading(&sources[i].reader, command);
		else
			read_cpus(&sources[i], false);
	}
}

static void read_all(void)
{
	for (int i = 0; i < nr_sources; i++) {
		if (is_by_task())
			read_accounts(&sources[i].reader);
		else
			read_cpus(&sources[i], true);
	}
}

/* One that goes during a reading can have counts that come after the copy of the accounts. */
static void read_and_forget(void)
{
	int gone = report->cgroups->nr_gone;

	read_all();
	forget_gone_cgroups(report->cgroups, gone);
}

void keep_counting(void)
{
	follow_hotplug();

	/* Until it is charged, a task that was moved while it ran counts for its old cgroup. */
	if (report->cgroups->count &&
	    has_changed(&sources->flushed_moves, sources->ledger.state->rough_moves))
		flush_all(false);

	for (int i = 0; i < nr_sources && is_by_task(); i++)
		read_log(&sources[i].reader);
	if (report->cgroups->stale)
		scan_cgroups(report->cgroups);
	if (many_cgroups_are_gone(report->cgroups))
		read_and_forget();
}

void collect_counts(void)
{
	follow_hotplug();
	flush_all(false);
	read_and_forget();
	note_misses(false);
	if (!stat_options.split)
		add_empty_rows();
}
