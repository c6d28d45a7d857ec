// SPDX-License-Identifier: GPL-2.0
/* Gated events and work for them to sample.  See gates.h. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <kselftest.h>

#include "gates.h"

#define NSEC_PER_SEC	1000000000L
#define LOSS_PERIOD	100003

struct gate_bpf *gate_skel;

void use_gates(struct gate_bpf *skel)
{
	gate_skel = skel;
	skel->bss->inside_start = (__u64)spin_inside;
	skel->bss->outside_start = (__u64)spin_outside;
	skel->bss->outside_end = (__u64)spin_end;
}

void use_parking_gates(const char *program)
{
	struct gate_bpf *skel = gate_bpf__open();

	if (skel)
		bpf_map__set_map_flags(skel->maps.gated, BPF_F_SAMPLE_GATE | BPF_F_GATE_PARK);
	load_programs(skel ? skel->skeleton : NULL, (const char *[]){ program, NULL });
	use_gates(skel);
}

int tally_samples(int fd, int tally)
{
	struct bpf_perf_event_opts opts = { .sz = sizeof(opts), .bpf_cookie = tally };

	if (!bpf_program__attach_perf_event_opts(gate_skel->progs.count_sample, fd, &opts))
		err(KSFT_FAIL, "attach to event %d", fd);
	return fd;
}

int gate_event(__u32 slot, int fd)
{
	store(gate_skel->maps.gated, slot, fd);
	return tally_samples(fd, 0);
}

int gate_call(enum gate_call what, __u64 flags)
{
	__u64 args[] = { what, flags };
	struct bpf_test_run_opts opts = {
		.sz = sizeof(opts), .ctx_in = args, .ctx_size_in = sizeof(args),
	};

	if (bpf_prog_test_run_opts(bpf_program__fd(gate_skel->progs.call), &opts))
		err(KSFT_FAIL, "BPF_PROG_TEST_RUN of call");
	return opts.retval;
}

long count_pmis(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	long total = 0, count;
	bool found = false;
	char *line = NULL;
	size_t size;
	int length;

	/* Some machines have a line for each CPU. */
	while (file && getline(&line, &size, file) > 0) {
		if (!strstr(line, PMI_NAME))
			continue;
		found = true;
		for (char *c = strchr(line, ':') + 1; sscanf(c, "%ld%n", &count, &length) == 1;
		     c += length)
			total += count;
	}
	if (!found)
		errx(KSFT_FAIL, "/proc/interrupts has no line for PMIs");

	free(line);
	fclose(file);
	return total;
}

/* The coarse clock advances once a tick. */
long tick_ns(void)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return tick.tv_nsec;
}

long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void sleep_ticks(int ticks)
{
	usleep(ticks * tick_ns() / 1000);
}

void spin_ticks(int ticks)
{
	long end = now_ns() + ticks * tick_ns();

	while (now_ns() < end)
		spin_outside(20000);
}

static void *spin_on(void *cpu)
{
	move_to_cpu((long)cpu);
	spin_inside(-1);
	return NULL;
}

void keep_busy(int cpu)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, spin_on, (void *)(long)cpu))
		errx(KSFT_FAIL, "cannot start a thread");
}

/* Tally 1 counts the samples of a twin event that has no gate. */
long percent_kept(int cpu, int sampled_cpu)
{
	struct perf_event_attr attr = INSTRUCTIONS(.sample_period = LOSS_PERIOD);
	__u64 rounds = LOSS_PERIOD * 2 / 5;
	struct bpf_test_run_opts opts = {
		.sz = sizeof(opts), .ctx_in = &rounds, .ctx_size_in = sizeof(rounds),
		.flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu,
	};
	struct tally *tallies = gate_skel->bss->tallies;
	int fds[] = {
		gate_event(0, open_event(attr, -1, sampled_cpu, -1)),
		tally_samples(open_event(attr, -1, sampled_cpu, -1), 1),
	};

	tallies[0].in_region = 0;
	tallies[1].in_region = 0;
	for (int i = 0; i < 200; i++) {
		spin_ticks(3);
		if (bpf_prog_test_run_opts(bpf_program__fd(gate_skel->progs.region), &opts))
			err(KSFT_FAIL, "BPF_PROG_TEST_RUN of region");
	}
	event_ioctl(fds[0], PERF_EVENT_IOC_DISABLE);
	event_ioctl(fds[1], PERF_EVENT_IOC_DISABLE);

	if (!tallies[1].in_region)
		errx(KSFT_FAIL, "no sample was due in the regions on CPU %d", cpu);
	return (tallies[0].in_region * 200 / tallies[1].in_region + 1) / 2;
}
