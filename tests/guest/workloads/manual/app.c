// SPDX-License-Identifier: GPL-2.0
/*
 * Load and run the code that Documentation/bpf/ shows, and print how often it worked.
 * Usage: app counters|snapshot|gate
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <bpf/bpf.h>

#include "counters.skel.h"
#include "gate.skel.h"
#include "snapshot.skel.h"
#include "symbols.h"

#define ROUNDS		500
#define OTHER_EVENTS	12
#define FRAMES		20
#define FRAME_LOOPS	100000

#include "pmu/top-1"
#include "pmu/branch-snapshots-1"

static int load_counters(struct counters_bpf *skel)
{
#include "pmu/several-at-once-2"
	return err;
}

static struct bpf_link *attach_snapshot(struct snapshot_bpf *skel)
{
#include "branch_at_probe/on-a-kernel-without-the-flag-2"
	return link;
}

static bool move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

static void try_counters(void)
{
	struct counters_bpf *skel = counters_bpf__open();
	int null = open("/dev/null", O_WRONLY);

	if (!skel || load_counters(skel) || counters_bpf__attach(skel))
		errx(1, "cannot load the counters");

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int reads = 0, batches = 0;

		if (!move_to(cpu))
			continue;
		if (store_counter(bpf_map__fd(skel->maps.counters), cpu, cpu,
				  PERF_COUNT_HW_CPU_CYCLES))
			errx(1, "cannot store a counter");

		for (int i = 0; i < ROUNDS; i++) {
			memset(skel->bss, 0, sizeof(*skel->bss));
			if (write(null, "x", 1) != 1)
				err(1, "cannot write");
			reads += skel->bss->count > 0;
			batches += skel->bss->cycles && skel->bss->instructions;
		}
		printf("CPU %d: %d reads, %d batches\n", cpu, reads, batches);
	}
}

/* A look-up is slow, so remember the branch that was found. */
static bool has_branch_of_dup3(const struct snapshot_bpf *skel)
{
	const struct perf_branch_entry *entries = skel->bss->entries;
	size_t count = skel->bss->size / sizeof(*entries);
	static __u64 known;

	for (size_t i = 0; !known && i < count; i++) {
		if (!strcmp(find_symbol(entries[i].from)->name, "__x64_sys_dup3"))
			known = entries[i].from;
	}
	for (size_t i = 0; known && i < count; i++) {
		if (entries[i].from == known)
			return true;
	}
	return false;
}

static const char *attached_program(struct bpf_link *link)
{
	static struct bpf_prog_info prog;
	struct bpf_link_info info = {};
	__u32 size = sizeof(info), prog_size = sizeof(prog);

	if (bpf_link_get_info_by_fd(bpf_link__fd(link), &info, &size) ||
	    bpf_prog_get_info_by_fd(bpf_prog_get_fd_by_id(info.prog_id), &prog, &prog_size))
		err(1, "cannot name the program");
	return prog.name;
}

/* More events than CPU 0 has counters, as "perf stat -a" opens them.  Returns the last. */
static int crowd_the_pmu(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd;

	for (int i = 0; i < OTHER_EVENTS; i++) {
		fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
		if (fd < 0)
			err(1, "cannot open an event");
	}
	return fd;
}

static void try_snapshot(void)
{
	struct snapshot_bpf *skel = snapshot_bpf__open_and_load();
	struct bpf_link *link = skel ? attach_snapshot(skel) : NULL;
	struct bpf_perf_event_value other;
	int taken = 0, useful = 0, fd;

	/* The first look-up reads all of kallsyms, which is slow to emulate under counters. */
	find_symbol(0);
	if (!link || !move_to(0) || start_recorder(0) < 0)
		err(1, "cannot set up snapshots");
	fd = crowd_the_pmu();

	for (int i = 0; i < ROUNDS; i++) {
		/* Lets perf rotate its events. */
		usleep(1000);
		skel->bss->size = 0;
		if (dup3(0, 0, 0) >= 0 || errno != EINVAL)
			errx(1, "dup3 did not fail with EINVAL");
		if (skel->bss->size > 0) {
			taken++;
			useful += has_branch_of_dup3(skel);
		}
	}
	printf("%s: %d snapshots, %d with the function's branches\n", attached_program(link),
	       taken, useful);

	if (read(fd, &other, sizeof(other)) != sizeof(other))
		err(1, "cannot read an event");
	if (other.running && other.running < other.enabled)
		puts("the other events were multiplexed");
}

static __attribute__((noipa)) void start_frame(void)
{
	asm volatile("nop");
}

static __attribute__((noipa)) void finish_frame(void)
{
	asm volatile("nop");
}

/* One branch for each round. */
static void work(void)
{
#pragma GCC unroll 1
	for (int i = 0; i < FRAME_LOOPS; i++)
		asm volatile("");
}

/* The period is a tenth of a frame's branches. */
static void try_gate(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = FRAME_LOOPS / 10,
		.exclude_kernel = 1,
		.disabled = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), slot = 0;
	struct gate_bpf *skel = gate_bpf__open_and_load();

	if (!skel || bpf_map_update_elem(bpf_map__fd(skel->maps.events), &slot, &fd, BPF_ANY) ||
	    gate_bpf__attach(skel) || !bpf_program__attach_perf_event(skel->progs.on_sample, fd))
		err(1, "cannot set up the gate");

	for (int i = 0; i < FRAMES; i++) {
		work();
		skel->bss->in_frame = 1;
		start_frame();
		work();
		finish_frame();
		skel->bss->in_frame = 0;
	}
	printf("%u samples inside, %u outside\n", skel->bss->inside, skel->bss->outside);
}

int main(int argc, char **argv)
{
	const char *what = argc == 2 ? argv[1] : "";

	if (!strcmp(what, "counters"))
		try_counters();
	else if (!strcmp(what, "snapshot"))
		try_snapshot();
	else if (!strcmp(what, "gate"))
		try_gate();
	else
		errx(2, "usage: app counters|snapshot|gate");
	return 0;
}
