// SPDX-License-Identifier: GPL-2.0
/* This session's followers.  See follower.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <bpf/bpf.h>

#include "lib/halves.h"
#include "lib/programs.h"
#include "lib/sharing.h"
#include "stat/coverage.h"
#include "stat/follower.h"
#include "stat/follower.skel.h"
#include "stat/options.h"

/* PROC_PID_INIT_INO, which is fixed but in no UAPI header. */

/* One for each PMU of each event, and an empty one at the end. */
static struct follower {
	int event;
	struct leader *leader;
	struct follower_bpf *skel;
	struct stat_sum *drained;	/* "sums" at the last drain, by cgroup and CPU */
} *followers;
static int nr_followers;
static __u32 **halves;		/* of each one's table of tasks */

static const struct event_list *events;
static const struct cgroups *cgroups;
static const struct run *run;

static struct stat_settings settings(void)
{
	return (struct stat_settings){
		.split = stat_options.split,
		.per_cpu = stat_options.per_cpu,
		.by_cgroup = cgroups->count > 0,
		.has_read_value = has_read_value(),
		.pid_namespace = own_pid_namespace(),
	};
}

static bool needs_switches(void)
{
	return !options.scope.all_tasks || stat_options.split || cgroups->count;
}

static void choose_programs(struct follower_bpf *skel, const struct follower *follower)
{
	bool follows = !options.scope.all_tasks && follower == followers;

	bpf_program__set_autoload(skel->progs.after_leader, needs_switches());
	bpf_program__set_autoload(skel->progs.before_exec, !options.scope.all_tasks);
	bpf_program__set_autoload(skel->progs.before_exit, stat_options.split);
	bpf_program__set_autoload(skel->progs.follow_fork, follows);
	bpf_program__set_autoload(skel->progs.follow_exec, follows);
	bpf_program__set_autoattach(skel->progs.follow_exec, false);
	check_load(bpf_program__set_attach_target(skel->progs.after_leader,
						  follower->leader->fds.prog_fd, "on_switch"));

	forbid_preemption(skel->obj);
	/* The leader is never preempted, and this one is paid for at each context switch. */
	bpf_program__set_flags(skel->progs.after_leader, 0);
}

static void choose_maps(struct follower_bpf *skel, const struct follower *follower)
{
	check_load(bpf_map__reuse_fd(skel->maps.events, follower->leader->events_fd));
	check_load(bpf_map__reuse_fd(skel->maps.prev_readings, follower->leader->prev_fd));
	bpf_map__set_max_entries(skel->maps.sums, cgroups->count ?: 1);
	bpf_map__set_max_entries(skel->maps.cgroups, cgroups->count ?: 1);
	bpf_map__set_max_entries(skel->maps.tasks, stat_options.split ? STAT_MAX_TASKS : 1);
	if (follower == followers)
		return;

	/* The first follower's programs mark the tasks for all. */
	check_load(bpf_map__reuse_fd(skel->maps.followed,
				     bpf_map__fd(followers->skel->maps.followed)));
	check_load(bpf_map__reuse_fd(skel->maps.data_follow,
				     bpf_map__fd(followers->skel->maps.data_follow)));
}

/* An event's first follower also has the CPUs that none of its PMUs covers. */
static bool has_cpu(const struct follower *follower, int cpu)
{
	const struct leader *leader = follower->leader;

	if (!cpu_is_in(options.scope.cpus, cpu))
		return false;
	if (!event_on_cpu(leader->event, cpu))
		return leader->variant == leader->event->variants;
	return cpu_is_in(leader->variant->cpus, cpu);
}

/* The first flush corrects this on each CPU but those that are offline, and may come later. */
static int start_absent(const struct follower_bpf *skel, const struct follower *follower)
{
	struct stat_cpu_state *states = xalloc(possible_cpus(), sizeof(*states));
	int zero = 0, error;

	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		states[cpu].absent = has_cpu(follower, cpu);
	error = bpf_map_update_elem(bpf_map__fd(skel->maps.cpu_states), &zero, states, BPF_ANY);
	free(states);
	return error;
}

/* Returns the error of attaching. */
static int attach(struct follower *follower)
{
	struct follower_bpf *skel = follower_bpf__open();
	int error;

	check_load(skel ? 0 : -errno);
	skel->rodata->settings = settings();
	choose_programs(skel, follower);
	choose_maps(skel, follower);
	check_load(follower_bpf__load(skel) ?: start_absent(skel, follower));
	for (int i = 0; i < cgroups->count; i++)
		check_load(bpf_map_update_elem(bpf_map__fd(skel->maps.cgroups), &cgroups->ids[i],
					       &i, BPF_ANY));

	error = follower_bpf__attach(skel);
	if (error)
		follower_bpf__destroy(skel);
	else
		follower->skel = skel;
	return error;
}

/* All or none.  Returns the error of attaching. */
static int attach_all(struct follower *first, int count)
{
	for (int i = 0; i < count; i++) {
		int error = attach(&first[i]);

		while (error && i--) {
			follower_bpf__destroy(first[i].skel);
			first[i].skel = NULL;
		}
		if (error)
			return error;
	}
	return 0;
}

/* The followers of a group, or one of a lone event. */
static void start_followers(struct follower *first, int count)
{
	int error;

	or_die(get_leaders(first->leader, count, stat_options.attr_map));
	error = attach_all(first, count);
	if (error == -E2BIG && first->leader->shared) {
		or_die(go_private(first->leader, count,
				  "its leader has all the followers that it can take"));
		error = attach_all(first, count);
	}
	check_load(error);

	for (struct follower *follower = first; follower < first + count; follower++) {
		follower->drained = xalloc((cgroups->count ?: 1) * possible_cpus(),
					   sizeof(struct stat_sum));
		halves[follower - followers] = &follower->skel->bss->half;
	}
}

/* How many followers, from @first on, are to be started together. */
static int together(int first)
{
	const struct group *group = followers[first].leader->event->group;
	int count = 1;

	while (group && first + count < nr_followers &&
	       followers[first + count].leader->event->group == group)
		count++;
	return count;
}

void attach_followers(const struct event_list *list, const struct cgroups *groups,
		      struct run *session_run)
{
	struct leader *leaders = xalloc(list->count * MAX_CORE_PMUS, sizeof(*leaders));

	events = list;
	cgroups = groups;
	run = session_run;
	followers = xalloc(events->count * MAX_CORE_PMUS + 1, sizeof(*followers));
	halves = xalloc(events->count * MAX_CORE_PMUS, sizeof(*halves));
	start_coverage(events, needs_switches());

	for (int i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		for (int j = 0; j < event->nr_variants; j++, nr_followers++) {
			struct leader *leader = &leaders[nr_followers];

			*leader = (struct leader){ .event = event, .variant = &event->variants[j] };
			followers[nr_followers] = (struct follower){ .event = i, .leader = leader };
		}
	}
	for (int i = 0; i < nr_followers; i += together(i))
		start_followers(&followers[i], together(i));

	/* A tracepoint runs its programs in the order of their attaching. */
	if (!options.scope.all_tasks && !bpf_program__attach(followers->skel->progs.follow_exec))
		check_load(-errno);
	session_run->follow = &followers->skel->data_follow->follow;
	session_run->followed = followers->skel->maps.followed;
	session_run->object = followers->skel->obj;
}

int count_private_events(void)
{
	int count = 0, last = -1;

	for (struct follower *follower = followers; follower->skel; follower++) {
		if (!follower->leader->shared && follower->event != last) {
			last = follower->event;
			count++;
		}
	}
	return count;
}

static void flush_cpu(const struct follower *follower, int cpu, bool first)
{
	LIBBPF_OPTS(bpf_test_run_opts, test, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);
	int error = bpf_prog_test_run_opts(bpf_program__fd(follower->skel->progs.flush), &test);

	if (error && error != -ENXIO)
		die(failure("cannot read the counters of CPU %d: %s", cpu, strerror(-error)));

	if (error)
		note_offline_cpu(follower->event, cpu);
	else
		note_cpu(follower->event, cpu, test.retval, first);
}

/*
 * Only these two programs can be preempted, and then skipped.  The leader's follower is
 * skipped only where it interrupts itself, which loses nothing.
 */
static __u64 skipped_by(const struct follower *follower)
{
	const struct follower_bpf *skel = follower->skel;

	return count_skipped(bpf_program__fd(skel->progs.before_exec)) +
	       count_skipped(bpf_program__fd(skel->progs.before_exit));
}

static void note_misses(void)
{
	const struct follower *follower = followers;

	for (int i = 0; i < events->count; i++) {
		const struct tracepoint *tracepoint = events->events[i].tracepoint;
		__u64 total = tracepoint ? tracepoint_misses(tracepoint) : 0;

		for (; follower->skel && follower->event == i; follower++)
			total += skipped_by(follower);
		note_skipped(i, total);
	}
	if (tasks_were_missed(run))
		note_missed_tasks();
}

void flush_followers(void)
{
	static bool first = true;

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		for (struct follower *follower = followers; follower->skel; follower++) {
			if (has_cpu(follower, cpu))
				flush_cpu(follower, cpu, first);
		}
	}
	note_misses();
	first = false;
}

static void drain_sums(const struct follower *follower, struct stat_rows *rows)
{
	struct stat_sum *sums = xalloc(possible_cpus(), sizeof(*sums));

	for (int cgroup = 0; cgroup < (cgroups->count ?: 1); cgroup++) {
		struct stat_sum *drained = &follower->drained[cgroup * possible_cpus()];

		if (bpf_map_lookup_elem(bpf_map__fd(follower->skel->maps.sums), &cgroup, sums))
			die(failure("cannot read the counts: %s", strerror(errno)));

		for (int cpu = 0; cpu < possible_cpus(); cpu++) {
			struct stat_row_key key = {
				.cgroup = cgroup, .cpu = stat_options.per_cpu ? cpu : ANY,
				.pid = STAT_NO_PID, .tid = STAT_NO_PID,
			};
			struct stat_sum news = {
				.count = sums[cpu].count - drained[cpu].count,
				.enabled = sums[cpu].enabled - drained[cpu].enabled,
				.waiting = sums[cpu].waiting - drained[cpu].waiting,
				.absent = sums[cpu].absent - drained[cpu].absent,
			};

			drained[cpu] = sums[cpu];
			/* A CPU or a cgroup has its row even if nothing ran. */
			if (stat_options.split ? news.enabled || news.count || news.absent :
					    cpu_was_seen(follower->event, cpu))
				add_sum(&row_of(rows, key)->sums[follower->event], &news);
		}
	}
	free(sums);
}

static void add_task(const struct follower *follower, struct stat_rows *rows,
		     const struct stat_task_key *id, const struct stat_task *task)
{
	struct stat_row_key key = {
		.cgroup = id->cgroup, .cpu = stat_options.per_cpu ? (int)id->cpu : ANY,
		.pid = STAT_NO_PID, .tid = STAT_NO_PID,
	};
	struct stat_row *row;

	if (task->pid != STAT_NO_PID && task->tid != STAT_NO_PID) {
		key.pid = task->pid;
		key.tid = task->tid;
		key.start_time = id->start_time;
	}
	row = row_of(rows, key);
	add_sum(&row->sums[follower->event], &task->sum);
	snprintf(row->comm, sizeof(row->comm), "%.15s", key.pid ? task->comm : "swapper");
}

/* A walk starts again if its key is deleted, so the deleting comes after it. */
static void drain_tasks(const struct follower *follower, struct stat_rows *rows)
{
	struct stat_task_key key, *keys = xalloc(STAT_MAX_TASKS, sizeof(key));
	int fd = bpf_map__fd(follower->skel->maps.tasks), count = 0;
	struct stat_task task;

	for (void *last = NULL; !bpf_map_get_next_key(fd, last, &key); last = &key) {
		if (key.half != follower->skel->bss->half && count < STAT_MAX_TASKS)
			keys[count++] = key;
	}
	for (int i = 0; i < count; i++) {
		if (bpf_map_lookup_and_delete_elem(fd, &keys[i], &task))
			die(failure("cannot read the counts: %s", strerror(errno)));
		add_task(follower, rows, &keys[i], &task);
	}
	free(keys);
}

void drain_followers(struct stat_rows *rows)
{
	if (stat_options.split)
		swap_halves(halves, nr_followers);
	for (struct follower *follower = followers; follower->skel; follower++) {
		drain_sums(follower, rows);
		if (stat_options.split)
			drain_tasks(follower, rows);
	}
}
