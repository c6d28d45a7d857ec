// SPDX-License-Identifier: GPL-2.0
/* This session's followers.  See follower.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <bpf/bpf.h>

#include "lib/counters.h"
#include "lib/halves.h"
#include "lib/programs.h"
#include "lib/sharing.h"
#include "stat/follower.h"
#include "stat/follower.skel.h"
#include "stat/options.h"

/* PROC_PID_INIT_INO, which is fixed but in no UAPI header. */
#define INITIAL_PID_NAMESPACE	0xeffffffcU

/* One for each PMU of each event, and an empty one at the end. */
static struct follower {
	int event;
	const struct variant *variant;
	struct leader leader;
	struct follower_bpf *skel;
	struct stat_sum *drained;	/* "sums" at the last drain, by cgroup and CPU */
} *followers;
static int nr_followers;
static __u32 **halves;		/* of each one's table of tasks */

/* For each event and CPU. */
static struct coverage {
	bool was_alive;
	enum left_out left_out, reported;
} *coverage;

static const struct event_list *events;
static const struct cgroups *cgroups;

static struct coverage *coverage_of(int event, int cpu)
{
	return &coverage[event * possible_cpus() + cpu];
}

static struct stat_settings settings(void)
{
	struct stat_settings settings = {
		.split = stat_options.split,
		.per_cpu = stat_options.per_cpu,
		.by_cgroup = cgroups->count > 0,
		.has_read_value = has_read_value(),
	};
	struct stat st;

	if (!stat("/proc/self/ns/pid", &st) && st.st_ino != INITIAL_PID_NAMESPACE)
		settings.pid_namespace = st.st_ino;
	return settings;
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
						  follower->leader.fds.prog_fd, "on_switch"));

	forbid_preemption(skel->obj);
	/* The leader is never preempted, and this one is paid for at each context switch. */
	bpf_program__set_flags(skel->progs.after_leader, 0);
}

static void choose_maps(struct follower_bpf *skel, const struct follower *follower)
{
	check_load(bpf_map__reuse_fd(skel->maps.events, follower->leader.events_fd));
	check_load(bpf_map__reuse_fd(skel->maps.prev_readings, follower->leader.prev_fd));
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

/* Returns the error of attaching. */
static int attach(struct follower *follower)
{
	struct follower_bpf *skel = follower_bpf__open();
	int error;

	check_load(skel ? 0 : -errno);
	skel->rodata->settings = settings();
	choose_programs(skel, follower);
	choose_maps(skel, follower);
	check_load(follower_bpf__load(skel));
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

static void add_follower(int index, const struct variant *variant)
{
	const struct event *event = &events->events[index];
	struct follower *follower = &followers[nr_followers++];
	int error;

	follower->event = index;
	follower->variant = variant;
	or_die(get_leader(&follower->leader, event, variant, stat_options.attr_map));
	follower->drained = xalloc((cgroups->count ?: 1) * possible_cpus(),
				   sizeof(struct stat_sum));

	error = attach(follower);
	if (error == -E2BIG && follower->leader.shared) {
		or_die(go_private(&follower->leader, event, variant,
				  "its leader has all the followers that it can take"));
		error = attach(follower);
	}
	check_load(error);
	halves[follower - followers] = &follower->skel->bss->half;
}

void attach_followers(const struct event_list *list, const struct cgroups *groups,
		      struct run *run)
{
	events = list;
	cgroups = groups;
	followers = xalloc(events->count * MAX_CORE_PMUS + 1, sizeof(*followers));
	halves = xalloc(events->count * MAX_CORE_PMUS, sizeof(*halves));
	coverage = xalloc(events->count * possible_cpus(), sizeof(*coverage));

	for (int i = 0; i < events->count; i++) {
		for (int j = 0; j < events->events[i].nr_variants; j++)
			add_follower(i, &events->events[i].variants[j]);
	}

	/* A tracepoint runs its programs in the order of their attaching. */
	if (!options.scope.all_tasks && !bpf_program__attach(followers->skel->progs.follow_exec))
		check_load(-errno);
	run->follow = &followers->skel->data_follow->follow;
	run->followed = followers->skel->maps.followed;
	run->object = followers->skel->obj;
}

int count_private_events(void)
{
	int count = 0, last = -1;

	for (struct follower *follower = followers; follower->skel; follower++) {
		if (!follower->leader.shared && follower->event != last) {
			last = follower->event;
			count++;
		}
	}
	return count;
}

static void flush_cpu(const struct follower *follower, int cpu, bool first)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);
	struct coverage *cover = coverage_of(follower->event, cpu);
	int error = bpf_prog_test_run_opts(bpf_program__fd(follower->skel->progs.flush), &run);

	if (error && error != -ENXIO)
		die(failure("cannot read the counters of CPU %d: %s", cpu, strerror(-error)));

	if (!error && run.retval)
		cover->was_alive = true;
	else if (cover->was_alive)
		cover->left_out = LEFT_OUT_STOPPED;
	else if (!error && !cover->left_out)
		cover->left_out = first ? LEFT_OUT_NO_COUNTER : LEFT_OUT_LATE;
}

void flush_followers(void)
{
	static bool first = true;

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (!cpu_is_in(options.scope.cpus, cpu))
			continue;

		for (struct follower *follower = followers; follower->skel; follower++) {
			if (cpu_is_in(follower->variant->cpus, cpu))
				flush_cpu(follower, cpu, first);
			else if (!event_on_cpu(&events->events[follower->event], cpu) &&
				 cpu_is_online(cpu))
				coverage_of(follower->event, cpu)->left_out = LEFT_OUT_OTHER_PMU;
		}
	}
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
			const struct coverage *cover = coverage_of(follower->event, cpu);
			struct stat_row_key key = {
				.cgroup = cgroup, .cpu = stat_options.per_cpu ? cpu : ANY,
				.pid = STAT_NO_PID, .tid = STAT_NO_PID,
			};
			struct stat_sum news = {
				.count = sums[cpu].count - drained[cpu].count,
				.enabled = sums[cpu].enabled - drained[cpu].enabled,
				.waiting = sums[cpu].waiting - drained[cpu].waiting,
			};

			drained[cpu] = sums[cpu];
			/* A CPU or a cgroup has its row even if nothing ran. */
			if (stat_options.split ? news.enabled || news.count :
					    cover->was_alive || cover->left_out)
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
		swap_halves(halves, nr_followers, true);
	for (struct follower *follower = followers; follower->skel; follower++) {
		drain_sums(follower, rows);
		if (stat_options.split)
			drain_tasks(follower, rows);
	}
}

bool counts_everywhere(int event, int only)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if ((only == ANY || only == cpu) && coverage_of(event, cpu)->left_out)
			return false;
	}
	return true;
}

bool counts_alike(int event, int other, int only)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if ((only == ANY || only == cpu) &&
		    coverage_of(event, cpu)->left_out != coverage_of(other, cpu)->left_out)
			return false;
	}
	return true;
}

void report_gaps(void)
{
	enum left_out *news = xalloc(possible_cpus(), sizeof(*news));

	for (int event = 0; event < events->count; event++) {
		for (int cpu = 0; cpu < possible_cpus(); cpu++) {
			struct coverage *cover = coverage_of(event, cpu);

			news[cpu] = cover->left_out != cover->reported ? cover->left_out : COUNTED;
			cover->reported = cover->left_out;
		}
		report_left_out(&events->events[event], news);
	}
	free(news);
}
