// SPDX-License-Identifier: GPL-2.0
/* Events that are open on every CPU.  See counters.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/counters.h"

int open_attr(struct perf_event_attr attr, int pid, int cpu, int group)
{
	int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);

	/* Not every PMU can tell guests apart, and perf too does without. */
	if (fd < 0 && attr.exclude_guest && (errno == EINVAL || errno == EOPNOTSUPP)) {
		attr.exclude_guest = 0;
		return open_attr(attr, pid, cpu, group);
	}
	return fd < 0 ? -errno : fd;
}

const char *open_remedy(const struct perf_event_attr *attr, int error)
{
	int nr_pmus;

	core_pmus(&nr_pmus);
	if (error == EACCES || error == EPERM)
		return "Run this as root.";
	if (access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		return "Use a kernel with CONFIG_PERF_EVENTS.";
	if (error == EMFILE)
		return "Raise the limit on open files, with ulimit -Hn.";
	if (!nr_pmus && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "The kernel found no PMU, as is usual in a virtual machine.  Give the\n"
		       "machine one that records branches (QEMU: -cpu host,pmu=on).";
	if (!nr_pmus)
		return "The kernel found no PMU, as is usual in a virtual machine.  Give the\n"
		       "machine one (QEMU: -cpu ...,pmu=on), or count cpu-clock.";
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "This CPU does not record those branches.  It takes Intel's LBR or\n"
		       "AMD's LbrExtV2, which most virtual machines lack.";

	return "This PMU does not have that event.  \"perf list\" shows those that it has.";
}

bool really_counts(struct perf_event_attr attr)
{
	struct { __u64 count, running; } value = {};
	int fd;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* This thread may be on a CPU whose branch recorder is not ours to take. */
	attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	fd = open_attr(attr, 0, -1, -1);
	if (fd < 0)
		return true;

	/* If it never got a counter, there is no telling. */
	for (int i = 0; i < 10 && read(fd, &value, sizeof(value)) > 0 && !value.count; i++)
		getppid();
	close(fd);
	return value.count || !value.running;
}

static struct error *does_not_fit(const struct event *event)
{
	return failure("the PMU has no counter left for %s after the events before it\n"
		       "A call's count needs its events on all the time.  Ask for fewer.",
		       event->name);
}

/* The kernel refuses a group that could never be on the PMU all at once. */
static struct error *check_fit(const struct event_list *list, int cpu)
{
	int *fds = xalloc(list->count, sizeof(*fds)), count = 0;
	struct error *err = NULL;

	for (int i = 0; i < list->count && !err; i++) {
		const struct perf_event_attr *attr = event_on_cpu(&list->events[i], cpu);
		struct perf_event_attr member;
		int fd;

		if (!attr)
			continue;

		member = *attr;
		member.disabled = !count;
		fd = open_attr(member, -1, cpu, count ? fds[0] : -1);
		if (fd >= 0)
			fds[count++] = fd;
		else if (count && open_attr(member, -1, cpu, -1) >= 0)
			err = does_not_fit(&list->events[i]);
	}
	while (count)
		close(fds[--count]);
	free(fds);
	return err;
}

struct error *open_on_cpu(const struct event *event, struct perf_event_attr attr, int cpu, int *fd)
{
	int ret = open_attr(attr, -1, cpu, -1);

	*fd = ret < 0 ? -1 : ret;
	/* That one means that the CPU is offline. */
	if (ret < 0 && ret != -ENODEV)
		return failure("cannot open %s on CPU %d: %s\n%s", event->name, cpu, strerror(-ret),
			       open_remedy(&attr, -ret));
	return NULL;
}

static struct error *open_counter(struct counter *counter, const struct perf_cpu_map *cpus)
{
	struct error *err = NULL;

	counter->fds = xalloc(possible_cpus(), sizeof(int));
	for (int cpu = 0; cpu < possible_cpus() && !err; cpu++) {
		struct perf_event_attr attr;

		counter->fds[cpu] = -1;
		if (!event_on_cpu(counter->event, cpu) || !cpu_is_in(cpus, cpu))
			continue;

		attr = *event_on_cpu(counter->event, cpu);
		attr.pinned = 1;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
		err = open_on_cpu(counter->event, attr, cpu, &counter->fds[cpu]);
	}
	return err;
}

static bool has_a_wanted_cpu(const struct event *event, const struct perf_cpu_map *wanted)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (cpu_is_in(wanted, cpu) && event_on_cpu(event, cpu) && cpu_is_online(cpu))
			return true;
	}
	return false;
}

static struct error *check_event_works(const struct event *event,
				       const struct perf_cpu_map *wanted)
{
	if (!has_a_wanted_cpu(event, wanted))
		return failure("cannot open %s: none of its CPUs is %s\nSee lscpu.", event->name,
			       wanted ? "online and in -C" : "online");
	if (event_always_counts(event) && !really_counts(event->variants[0].attr))
		return failure("the PMU opens %s, but does not count it\n" DEAD_PMU_REMEDY,
			       event->name);
	return NULL;
}

struct error *check_events_work(const struct event_list *list, const struct perf_cpu_map *wanted)
{
	struct error *err = NULL;

	for (int i = 0; i < list->count && !err; i++)
		err = check_event_works(&list->events[i], wanted);
	return err;
}

struct error *open_counters(const struct event_list *list, const struct perf_cpu_map *wanted,
			    struct counter **counters)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	struct error *err = check_events_work(list, wanted);
	int nr_pmus;
	const struct pmu *pmus = core_pmus(&nr_pmus);

	for (int i = 0; i < nr_pmus && !err; i++)
		err = check_fit(list, perf_cpu_map__cpu(pmus[i].cpus ?: online, 0).cpu);
	perf_cpu_map__put(online);

	*counters = xalloc(list->count, sizeof(**counters));
	for (int i = 0; i < list->count && !err; i++) {
		(*counters)[i] = (struct counter){ .event = &list->events[i], .wanted = wanted };
		err = open_counter(&(*counters)[i], NULL);
	}
	return err;
}

struct error *open_where_wanted(const struct event *event, const struct perf_cpu_map *wanted,
				struct counter *counter)
{
	*counter = (struct counter){ .event = event, .wanted = wanted };
	return check_event_works(event, wanted) ?: open_counter(counter, wanted);
}

static enum left_out state_on(const struct counter *counter, int cpu)
{
	struct { __u64 count, enabled; } first, second;
	int fd = counter->fds[cpu];

	if (fd < 0)
		return event_on_cpu(counter->event, cpu) ? LEFT_OUT_LATE : LEFT_OUT_OTHER_PMU;
	/* A pinned event that has lost its counter reads as the end of a file. */
	if (read(fd, &first, sizeof(first)) <= 0 || read(fd, &second, sizeof(second)) <= 0)
		return LEFT_OUT_NO_COUNTER;
	/* The time of one whose CPU has been offline stands still. */
	return first.enabled == second.enabled ? LEFT_OUT_STOPPED : COUNTED;
}

int cpus_counting(const struct counter *counter)
{
	int count = 0;

	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		count += state_on(counter, cpu) == COUNTED;
	return count;
}

void report_left_out(const struct event *event, const enum left_out *reasons)
{
	static const char * const texts[NR_LEFT_OUT] = {
		[LEFT_OUT_OTHER_PMU] = "its PMU does not cover them",
		[LEFT_OUT_LATE] = "they came online after the start",
		[LEFT_OUT_NO_COUNTER] = "other pinned events hold the counters",
		[LEFT_OUT_STOPPED] = "they went offline on the way, or it lost its counter",
	};
	const char *lists[NR_LEFT_OUT] = {};

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		enum left_out why = reasons[cpu];

		if (why)
			lists[why] = format_string("%s%s%d", lists[why] ?: "",
						   lists[why] ? "," : "", cpu);
	}

	for (int why = 0; why < NR_LEFT_OUT; why++) {
		if (lists[why])
			notice("%s was not counted on CPUs %s: %s", event->name,
			       format_cpus(perf_cpu_map__new(lists[why])), texts[why]);
	}
}

void report_cpus_left_out(const struct counter *counter)
{
	enum left_out *reasons = xalloc(possible_cpus(), sizeof(*reasons));

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (cpu_is_in(counter->wanted, cpu) && cpu_is_online(cpu))
			reasons[cpu] = state_on(counter, cpu);
	}
	report_left_out(counter->event, reasons);
	free(reasons);
}
