// SPDX-License-Identifier: GPL-2.0
/* What the samples' loaders share.  See sample.h. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sample.h"

void usage(const char *text, const char *arg)
{
	if (!strcmp(arg, "-h") || !strcmp(arg, "--help")) {
		fputs(text, stdout);
		exit(0);
	}
	warnx("cannot make sense of '%s'", arg);
	fputs(text, stderr);
	exit(2);
}

static int open_event(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, group,
		       PERF_FLAG_FD_CLOEXEC);
}

bool has_event(struct perf_event_attr attr)
{
	int fd = open_event(&attr, 0, -1, -1);

	return fd >= 0 && !close(fd);
}

static const char *open_remedy(const struct perf_event_attr *attr, int error)
{
	if (error == EACCES || error == EPERM)
		return "Run this as root.";
	if (access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		return "Use a kernel with CONFIG_PERF_EVENTS.";

	/* Every PMU has that one. */
	if (!has_event(HARDWARE_EVENT(CPU_CYCLES)))
		return "The kernel found no PMU, as is usual in a virtual machine.\n"
		       "Give the machine one (QEMU: -cpu ...,pmu=on), or run on hardware.";

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "This CPU records no branches.  Use one with Intel's LBR or AMD's LbrExtV2.";

	return "This PMU does not have that event.  See \"perf list\" for those it has.";
}

static noreturn void open_failed(const char *name,
				 const struct perf_event_attr *attr)
{
	int error = errno;

	errx(1, "cannot open %s: %s\n%s", name, strerror(error),
	     open_remedy(attr, error));
}

int open_own_event(const char *name, struct perf_event_attr attr, int group)
{
	int fd = open_event(&attr, 0, -1, group);

	if (fd < 0)
		open_failed(name, &attr);
	return fd;
}

int *open_cpu_events(const char *name, struct perf_event_attr attr)
{
	int cpus = libbpf_num_possible_cpus();
	bool any = false;
	int *fds;

	if (cpus < 0)
		errx(1, "cannot count the CPUs: %s\nMount /sys.", strerror(-cpus));
	fds = calloc(cpus, sizeof(*fds));
	if (!fds)
		err(1, "cannot open %s", name);

	/* A difference means nothing if the counter was lent out in between. */
	attr.pinned = 1;

	for (int cpu = 0; cpu < cpus; cpu++) {
		fds[cpu] = open_event(&attr, -1, cpu, -1);
		if (fds[cpu] >= 0)
			any = true;
		else if (errno != ENODEV)
			open_failed(name, &attr);
	}
	if (!any)
		open_failed(name, &attr);
	return fds;
}

void store_event(struct bpf_map *map, unsigned int slot, int fd)
{
	if (bpf_map__update_elem(map, &slot, sizeof(slot), &fd, sizeof(fd), 0))
		err(1, "cannot store an event in slot %u of %s", slot,
		    bpf_map__name(map));
}

/* libbpf gives a perf event array of no stated size one slot per CPU. */
void store_cpu_events(struct bpf_map *map, const int *fds)
{
	for (unsigned int cpu = 0; cpu < bpf_map__max_entries(map); cpu++) {
		if (fds[cpu] >= 0)
			store_event(map, cpu, fds[cpu]);
	}
}

void check_loaded(const void *skel)
{
	if (!skel)
		errx(1, "cannot load the BPF program: %s\n%s", strerror(errno),
		     geteuid() ? "Run this as root." :
		     "It needs a kernel with BPF_EVENTS, KPROBES and DEBUG_INFO_BTF.");
}

void check_reads(long error)
{
	if (error == -EBUSY)
		errx(1, "not counted: other pinned events hold all the counters\n"
			"Stop whatever else is using the PMU.");
	if (error)
		errx(1, "BPF could not read a counter: %s", strerror(-error));
}

bool move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

void write_to_null(int count)
{
	int fd = open("/dev/null", O_WRONLY);

	if (fd < 0)
		err(1, "cannot open /dev/null");
	while (count--) {
		if (write(fd, "x", 1) != 1)
			err(1, "cannot write to /dev/null");
	}
	close(fd);
}
