// SPDX-License-Identifier: GPL-2.0
/* Events that are open on every CPU.  See counters.h. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/arch.h"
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
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return "A CPU has few breakpoints.  Each must be aligned to its length, and x86\n"
		       "has none for reads alone.";
	/* Intel's top-down metrics have the event 0, and a umask from 0x80 on. */
	if (ON_X86 && attr->type == PERF_TYPE_RAW && (attr->config & 0x80ff) == 0x8000)
		return "This one needs a group that slots leads, as in {slots,topdown-retiring}.";
	if (!nr_pmus && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "The kernel found no PMU, as is usual in a virtual machine.  Give the\n"
		       "machine one that records branches (QEMU: -cpu host,pmu=on).";
	if (!nr_pmus)
		return "The kernel found no PMU, as is usual in a virtual machine.  Give the\n"
		       "machine one (QEMU: -cpu ...,pmu=on), or count cpu-clock.";
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "This CPU or kernel does not record those branches.  It takes\n"
		       "Intel's LBR, or AMD's LbrExtV2 with Linux 6.10 or later.\n"
		       "Most virtual machines have neither.";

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

static bool opens_alone(struct perf_event_attr attr, int cpu)
{
	int fd;

	attr.disabled = 1;
	fd = open_attr(attr, -1, cpu, -1);
	return fd >= 0 && !close(fd);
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
		member.pinned = 0;
		member.exclusive = 0;
		fd = open_attr(member, -1, cpu, count ? fds[0] : -1);
		if (fd >= 0)
			fds[count++] = fd;
		else if (count && opens_alone(member, cpu))
			err = does_not_fit(&list->events[i]);
	}
	while (count)
		close(fds[--count]);
	free(fds);
	return err;
}

static void close_all(int *fds, int count)
{
	for (int i = 0; i < count; i++) {
		if (fds[i] >= 0)
			close(fds[i]);
		fds[i] = -1;
	}
}

static struct error *group_does_not_fit(const struct event *event)
{
	return failure("the group %s does not fit the PMU: %s cannot join the events before it\n"
		       "A group's events each need a counter of one PMU, all at once.  Split it.",
		       event->group->text, event->name);
}

/* Only its first event can pin a group, or keep others off the PMU. */
static struct perf_event_attr leader_attr(const struct event *events, int count, int cpu)
{
	struct perf_event_attr attr = *event_on_cpu(events, cpu);

	for (int i = 1; i < count; i++) {
		attr.pinned |= events[i].variants->attr.pinned;
		attr.exclusive |= events[i].variants->attr.exclusive;
	}
	return attr;
}

/*
 * The group is left disabled, with its leader's index in @leader, or -1.  @misfit gets the event
 * that opens only by itself, if that is the error.
 */
static struct error *open_disabled(const struct event *events, int count, int cpu, bool pinned,
				   int *fds, int *leader, const struct event **misfit)
{
	*leader = -1;
	memset(fds, -1, count * sizeof(*fds));
	for (int i = 0; i < count; i++) {
		struct perf_event_attr attr;
		bool leads = *leader < 0;
		int fd;

		if (!event_on_cpu(&events[i], cpu))
			continue;

		attr = leads ? leader_attr(&events[i], count - i, cpu) :
			       *event_on_cpu(&events[i], cpu);
		attr.disabled = leads;
		attr.pinned = leads && (attr.pinned || pinned);
		attr.exclusive &= leads;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
		fd = open_attr(attr, -1, cpu, leads ? -1 : fds[*leader]);
		if (fd >= 0) {
			fds[i] = fd;
			*leader = leads ? i : *leader;
			continue;
		}

		close_all(fds, count);
		*leader = -1;
		/* That one means that the CPU is offline. */
		if (fd == -ENODEV)
			return NULL;
		if (!leads && fd != -EMFILE && opens_alone(attr, cpu)) {
			*misfit = &events[i];
			return group_does_not_fit(*misfit);
		}
		return failure("cannot open %s on CPU %d: %s\n%s", events[i].name, cpu,
			       strerror(-fd), open_remedy(&attr, -fd));
	}
	return NULL;
}

struct error *open_group(const struct event *events, int count, int cpu, bool pinned, int *fds)
{
	const struct event *misfit;
	__u64 value[2];
	int leader;
	struct error *err = open_disabled(events, count, cpu, pinned, fds, &leader, &misfit);

	if (err || leader < 0)
		return err;
	if (ioctl(fds[leader], PERF_EVENT_IOC_ENABLE, 0))
		return failure("cannot start %s: %s", events[leader].name, strerror(errno));

	/* Reads of a pinned event without a counter fail, but those of its group would give 0. */
	if (count > 1 && !read(fds[leader], value, sizeof(value)))
		close_all(fds + leader + 1, count - leader - 1);
	return NULL;
}

/* An online CPU of the core PMU @index, or of any if there is none. */
static int cpu_of_pmu(int index)
{
	int count;
	const struct pmu *pmus = core_pmus(&count);

	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (cpu_is_in(count ? pmus[index].cpus : NULL, cpu) && cpu_is_online(cpu))
			return cpu;
	}
	return 0;
}

/* The group is never enabled, so it takes no counter from another session. */
static struct error *try_group(const struct event *events, int count, const struct event **misfit)
{
	int *fds = xalloc(count, sizeof(*fds)), nr_pmus, leader;
	struct error *err = NULL;

	core_pmus(&nr_pmus);
	for (int i = 0; i < (nr_pmus ?: 1) && !err; i++) {
		err = open_disabled(events, count, cpu_of_pmu(i), false, fds, &leader, misfit);
		close_all(fds, count);
	}
	free(fds);
	return err;
}

struct error *check_group_fits(const struct event *events, int count)
{
	const struct event *misfit;

	return try_group(events, count, &misfit);
}

static struct error *settle_group(struct event *events, int count)
{
	const struct event *misfit = NULL;
	struct error *err = try_group(events, count, &misfit);

	if (!misfit || !events->group->weak)
		return err;

	notice("the group %s does not fit the PMU; counting its events apart", events->group->text);
	for (int i = 0; i < count; i++)
		events[i].group = NULL;
	return NULL;
}

/* @counters are those of one group, or a lone one. */
static struct error *open_together(struct counter *counters, int count,
				   const struct perf_cpu_map *cpus)
{
	bool *was_online = xalloc(possible_cpus(), sizeof(*was_online));
	int *fds = xalloc(count, sizeof(*fds));
	struct error *err = NULL;

	for (int i = 0; i < count; i++) {
		counters[i].fds = xalloc(possible_cpus(), sizeof(int));
		counters[i].was_online = was_online;
	}

	for (int cpu = 0; cpu < possible_cpus() && !err; cpu++) {
		bool wanted = cpu_is_in(cpus, cpu);

		if (wanted)
			err = open_group(counters->event, count, cpu, true, fds);
		for (int i = 0; i < count; i++) {
			counters[i].fds[cpu] = wanted ? fds[i] : -1;
			was_online[cpu] |= counters[i].fds[cpu] >= 0;
		}
	}
	free(fds);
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
	/* Another kind of core's event would never run in this thread. */
	const struct perf_event_attr *here = event_on_cpu(event, sched_getcpu());

	if (!has_a_wanted_cpu(event, wanted))
		return failure("cannot open %s: none of its CPUs is %s\nSee lscpu.", event->name,
			       wanted ? "online and in -C" : "online");
	if (event_always_counts(event) && here && !really_counts(*here))
		return failure("the PMU opens %s, but does not count it\n" DEAD_PMU_REMEDY,
			       event->name);
	return NULL;
}

struct error *check_events_work(const struct event_list *list, const struct perf_cpu_map *wanted)
{
	struct error *err = NULL;

	for (int i = 0; i < list->count && !err; i++)
		err = check_event_works(&list->events[i], wanted);
	for (int i = 0, size; i < list->count && !err; i += size) {
		size = group_size(list, i);
		if (size > 1)
			err = settle_group(&list->events[i], size);
	}
	return err;
}

struct error *open_counters(const struct event_list *list, const struct perf_cpu_map *wanted,
			    struct counter **counters)
{
	struct error *err = check_events_work(list, wanted);
	int nr_pmus;

	core_pmus(&nr_pmus);
	for (int i = 0; i < nr_pmus && !err; i++)
		err = check_fit(list, cpu_of_pmu(i));

	*counters = xalloc(list->count, sizeof(**counters));
	for (int i = 0; i < list->count; i++)
		(*counters)[i] = (struct counter){ .event = &list->events[i], .wanted = wanted };
	for (int i = 0; i < list->count && !err; i += group_size(list, i))
		err = open_together(&(*counters)[i], group_size(list, i), NULL);
	return err;
}

struct error *open_where_wanted(const struct event *event, const struct perf_cpu_map *wanted,
				struct counter *counter)
{
	*counter = (struct counter){ .event = event, .wanted = wanted };
	return check_event_works(event, wanted) ?: open_together(counter, 1, wanted);
}

enum left_out why_not_on(int cpu)
{
	return kind_of_cpu(cpu) < 0 ? LEFT_OUT_LATE : LEFT_OUT_OTHER_PMU;
}

static enum left_out state_on(const struct counter *counter, int cpu)
{
	struct { __u64 count, enabled; } first, second;
	int fd = counter->fds[cpu];

	if (fd < 0 && !event_on_cpu(counter->event, cpu))
		return why_not_on(cpu);
	if (fd < 0)
		return counter->was_online[cpu] ? LEFT_OUT_NO_COUNTER : LEFT_OUT_LATE;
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
