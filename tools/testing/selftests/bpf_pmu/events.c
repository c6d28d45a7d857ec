// SPDX-License-Identifier: GPL-2.0
/* Perf events and CPUs, for the tests.  See events.h. */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <kselftest.h>

#include "events.h"

#define MAX_KINDS	4

/* A hybrid CPU has a PMU for each kind of core.  Other CPUs have no entry. */
static struct kind {
	__u32 type;
	cpu_set_t cpus;
} kinds[MAX_KINDS];
static int nr_kinds;

/* The test's CPUs at the start, and those of them that are of the first one's kind. */
static cpu_set_t given_cpus, allowed_cpus;

/* @path is that of a PMU's "cpus", a list such as "0-3,8". */
static void read_kind(char *path, struct kind *kind)
{
	FILE *file = fopen(path, "r");
	int first, last, found;

	if (!file)
		err(KSFT_FAIL, "%s", path);
	while ((found = fscanf(file, "%d-%d", &first, &last)) > 0) {
		for (int cpu = first; cpu <= (found == 2 ? last : first); cpu++)
			CPU_SET(cpu, &kind->cpus);
		fgetc(file);
	}

	memcpy(strrchr(path, '/'), "/type", sizeof("/type"));
	file = freopen(path, "r", file);
	if (!file || fscanf(file, "%u", &kind->type) != 1)
		err(KSFT_FAIL, "%s", path);
	fclose(file);
}

static const struct kind *kind_of(int cpu)
{
	for (int i = 0; i < nr_kinds; i++) {
		if (CPU_ISSET(cpu, &kinds[i].cpus))
			return &kinds[i];
	}
	return NULL;
}

static void __attribute__((constructor)) choose_cpus(void)
{
	const struct kind *kind;
	glob_t lists;

	if (sched_getaffinity(0, sizeof(given_cpus), &given_cpus))
		err(KSFT_FAIL, "sched_getaffinity");
	allowed_cpus = given_cpus;

	if (glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &lists))
		return;
	for (size_t i = 0; lists.gl_pathc > 1 && i < lists.gl_pathc && i < MAX_KINDS; i++)
		read_kind(lists.gl_pathv[i], &kinds[nr_kinds++]);
	globfree(&lists);

	kind = kind_of(nth_cpu(0));
	if (!kind)
		return;
	CPU_AND(&allowed_cpus, &given_cpus, &kind->cpus);
	if (sched_setaffinity(0, sizeof(allowed_cpus), &allowed_cpus))
		err(KSFT_FAIL, "sched_setaffinity");
}

int cpu_of_kind(int n)
{
	if (!nr_kinds)
		return n ? -1 : nth_cpu(0);

	for (int i = 0; i < nr_kinds; i++) {
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
			if (!CPU_ISSET(cpu, &kinds[i].cpus) || !CPU_ISSET(cpu, &given_cpus))
				continue;
			if (!n--)
				return cpu;
			break;
		}
	}
	return -1;
}

struct perf_event_attr for_kind_of(int cpu, struct perf_event_attr attr)
{
	const struct kind *kind = kind_of(cpu);

	if (kind && attr.type == PERF_TYPE_RAW)
		attr.type = kind->type;
	else if (kind && attr.type == PERF_TYPE_HARDWARE && !(attr.config >> PERF_PMU_TYPE_SHIFT))
		attr.config |= (__u64)kind->type << PERF_PMU_TYPE_SHIFT;
	return attr;
}

int open_event(struct perf_event_attr attr, int pid, int cpu, int group)
{
	int fd;

	attr = for_kind_of(cpu < 0 ? nth_cpu(0) : cpu, attr);
	attr.size = sizeof(attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, 0);
	return fd < 0 ? -errno : fd;
}

int open_own(struct perf_event_attr attr)
{
	return open_event(attr, 0, -1, -1);
}

struct bpf_perf_event_value read_event(int fd)
{
	struct bpf_perf_event_value value;

	if (read(fd, &value, sizeof(value)) != sizeof(value))
		err(KSFT_FAIL, "read of event %d", fd);
	return value;
}

void event_ioctl(int fd, unsigned long request)
{
	if (ioctl(fd, request, 0))
		err(KSFT_FAIL, "ioctl %#lx of event %d", request, fd);
}

int nth_cpu(int n)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed_cpus) && !n--)
			return cpu;
	}
	return -1;
}

void move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(KSFT_FAIL, "move to CPU %d", cpu);
}

static void need_event(const char *what, struct perf_event_attr attr)
{
	int fd = open_own(attr);

	if (fd < 0)
		ksft_exit_skip("needs root and %s: %s\n", what, strerror(-fd));
	close(fd);
	if (nth_cpu(1) < 0)
		ksft_exit_skip("needs two CPUs of one kind\n");
}

void need_pmu(void)
{
	need_event("a PMU", INSTRUCTIONS());
}

void need_lbr(void)
{
	need_event("an LBR", LBR_EVENT(BRANCH(ANY) | BRANCH(KERNEL)));
}

bool lbr_has_call_stack(void)
{
	int fd = open_own(LBR_EVENT(BRANCH(USER) | BRANCH(CALL_STACK), USER_ONLY));

	if (fd >= 0)
		close(fd);
	return fd != -EOPNOTSUPP;
}

__u64 slack(__u64 count)
{
	const char *exact = getenv("BPF_PMU_EXACT");

	return exact && !strcmp(exact, "1") ? 0 : count / 100 + 16;
}
