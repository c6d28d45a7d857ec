// SPDX-License-Identifier: GPL-2.0
/* Events that are open on every CPU.  See counters.h. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "counters.h"
#include "options.h"

int possible_cpus(void)
{
	static int count;
	struct perf_cpu_map *possible;

	if (count)
		return count;

	count = libbpf_num_possible_cpus();
	if (count < 0)
		die("cannot count the CPUs: %s\nMount sysfs on /sys.", strerror(-count));

	possible = perf_cpu_map__new(read_line("/sys/devices/system/cpu/possible"));
	if (possible && perf_cpu_map__max(possible).cpu + 1 != count)
		die("libbpf and perf differ on the number of CPUs, which are %s\n"
		    "bpfpmu needs them to have no gap.  Use perf stat here.",
		    format_cpus(possible));
	return count;
}

bool cpu_is_online(int cpu)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	bool found = perf_cpu_map__has(online, (struct perf_cpu){ cpu });

	perf_cpu_map__put(online);
	return found;
}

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
	fd = open_attr(attr, 0, -1, -1);
	if (fd < 0)
		return true;

	/* If it never got a counter, there is no telling. */
	for (int i = 0; i < 10 && read(fd, &value, sizeof(value)) > 0 && !value.count; i++)
		getppid();
	close(fd);
	return value.count || !value.running;
}

/* The kernel refuses a group that could never be on the PMU all at once. */
static void check_fit(const struct event_list *list, int cpu)
{
	int *fds = xalloc(list->count, sizeof(*fds)), count = 0;

	for (int i = 0; i < list->count; i++) {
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
			die("the PMU has no counter left for %s after the events before it\n"
			    "A call's count needs its events on all the time.  Ask for fewer.",
			    list->events[i].name);
	}
	while (count)
		close(fds[--count]);
}

int open_on_cpu(const struct event *event, struct perf_event_attr attr, int cpu)
{
	int fd = open_attr(attr, -1, cpu, -1);

	/* That one means that the CPU is offline. */
	if (fd < 0 && fd != -ENODEV)
		die("cannot open %s on CPU %d: %s\n%s", event->name, cpu, strerror(-fd),
		    open_remedy(&attr, -fd));
	return fd < 0 ? -1 : fd;
}

static void open_counter(struct counter *counter)
{
	counter->fds = xalloc(possible_cpus(), sizeof(int));
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		struct perf_event_attr attr;

		counter->fds[cpu] = -1;
		if (!event_on_cpu(counter->event, cpu))
			continue;

		attr = *event_on_cpu(counter->event, cpu);
		attr.pinned = 1;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
		counter->fds[cpu] = open_on_cpu(counter->event, attr, cpu);
	}
}

static bool has_a_wanted_cpu(const struct event *event)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (cpu_is_wanted(cpu) && event_on_cpu(event, cpu) && cpu_is_online(cpu))
			return true;
	}
	return false;
}

void check_events_work(const struct event_list *list)
{
	for (const struct event *event = list->events; event < list->events + list->count;
	     event++) {
		if (options.verbose)
			describe_event(event);
		if (!has_a_wanted_cpu(event))
			die("cannot open %s: none of its CPUs is %s\n%s", event->name,
			    options.cpus ? "online and in -C" : "online", "See lscpu.");
		if (event_always_counts(event) && !really_counts(event->variants[0].attr))
			die("the PMU opens %s, but does not count it\n" DEAD_PMU_REMEDY,
			    event->name);
	}
}

struct counter *open_counters(const struct event_list *list)
{
	struct counter *counters = xalloc(list->count, sizeof(*counters));
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	int nr_pmus;
	const struct pmu *pmus = core_pmus(&nr_pmus);

	check_events_work(list);
	for (int i = 0; i < nr_pmus; i++)
		check_fit(list, perf_cpu_map__cpu(pmus[i].cpus ?: online, 0).cpu);

	for (int i = 0; i < list->count; i++) {
		counters[i].event = &list->events[i];
		open_counter(&counters[i]);
	}
	return counters;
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
		if (cpu_is_wanted(cpu) && cpu_is_online(cpu))
			reasons[cpu] = state_on(counter, cpu);
	}
	report_left_out(counter->event, reasons);
	free(reasons);
}
