// SPDX-License-Identifier: GPL-2.0
/* Perf events and CPUs, for the tests.  See events.h. */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <kselftest.h>

#include "events.h"

static cpu_set_t allowed_cpus;

static void __attribute__((constructor)) note_allowed_cpus(void)
{
	if (sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus))
		err(KSFT_FAIL, "sched_getaffinity");
}

int open_event(struct perf_event_attr attr, int pid, int cpu, int group)
{
	int fd;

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
		ksft_exit_skip("needs two CPUs\n");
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
