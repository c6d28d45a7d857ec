// SPDX-License-Identifier: GPL-2.0
/* Compute, write and read in turns, or run a command; print where the writes spend cycles. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf_pmu.h>

#include "sample.h"
#include "symbols.h"
#include "write_profile.h"
#include "write_profile.skel.h"

#define PERIOD		20011
#define MAX_TURNS	200000
#define SHOWN		8

static const char help[] =
	"Usage: pmu_write_profile [-- COMMAND...]\n"
	"Sample cycles only inside write(2), and print the busiest functions.\n"
	"Of a command, only the first thread is sampled.\n";

struct row {
	const char *name;
	int samples;
};

static int by_samples(const void *a, const void *b)
{
	return ((const struct row *)b)->samples - ((const struct row *)a)->samples;
}

static void print_profile(const __u64 *samples, int n)
{
	static struct row rows[MAX_SAMPLES];
	int nr_rows = 0;

	for (int i = 0; i < n; i++) {
		const char *name = find_symbol(samples[i])->name;
		int row = 0;

		while (row < nr_rows && rows[row].name != name)
			row++;
		nr_rows += row == nr_rows;
		rows[row].name = name;
		rows[row].samples++;
	}

	qsort(rows, nr_rows, sizeof(*rows), by_samples);
	for (int row = 0; row < nr_rows && row < SHOWN; row++)
		printf("%5.1f%%  %s\n", 100.0 * rows[row].samples / n, rows[row].name);
}

static void take_turn(int file)
{
	static char page[4096];

	for (int i = 0; i < 5000; i++)
		asm volatile("");
	if (lseek(file, 0, SEEK_SET) || write(file, page, sizeof(page)) < 0 ||
	    pread(file, page, sizeof(page), 0) < 0)
		err(1, "cannot use a file in memory");
}

/* Returns NULL, with errno set, if the programs do not load.  @flags are for the two probes. */
static struct write_profile_bpf *load(__u32 flags)
{
	struct write_profile_bpf *skel = write_profile_bpf__open();

	check_loaded(skel);
	bpf_program__set_flags(skel->progs.on_entry, flags);
	bpf_program__set_flags(skel->progs.on_return, flags);
	return write_profile_bpf__load(skel) ? NULL : skel;
}

int main(int argc, char **argv)
{
	char **command = split_command(&argc, argv, help);
	struct perf_event_attr attr = HARDWARE_EVENT(CPU_CYCLES);
	int file = memfd_create("profile", 0), fd, tid;
	struct write_profile_bpf *skel;
	__u32 flags = BPF_F_NO_PREEMPT;
	__u64 cycles;

	if (argc > 1)
		usage(help, argv[1]);

	tid = command ? start_child(command, NULL) : gettid();
	attr.sample_period = PERIOD;
	attr.disabled = 1;
	fd = open_task_event("cycles", attr, tid, -1);

	if (bpf_pmu_try_map_flags(BPF_F_SAMPLE_GATE) == -EINVAL)
		errx(1, "this kernel has no sample gates\nUse one with BPF_F_SAMPLE_GATE.");
	/* Another task, preempted in a probe, would make this thread miss it. */
	if (bpf_pmu_try_no_preempt(BPF_PROG_TYPE_RAW_TRACEPOINT) == -EOPNOTSUPP) {
		warnx("this kernel lets probes be preempted, so a few may be missed");
		flags = 0;
	}
	skel = load(flags);
	check_loaded(skel);
	skel->bss->thread = tid;
	store_event(skel->maps.gated, 0, fd);

	/* This enables the event, too. */
	if (!bpf_program__attach_perf_event(skel->progs.on_sample, fd) ||
	    write_profile_bpf__attach(skel))
		err(1, "cannot attach the programs");

	if (command)
		run_child(tid);
	for (int i = 0; !command && i < MAX_TURNS && skel->bss->nr_samples < MAX_SAMPLES; i++)
		take_turn(file);
	write_profile_bpf__detach(skel);

	if (!skel->bss->nr_samples || read(fd, &cycles, sizeof(cycles)) < 0)
		errx(1, "not counted: cycles gave no samples\n"
			"Write for longer, and stop whatever else is using the PMU.");

	printf("%u samples inside write(2), of %llu periods counted:\n",
	       skel->bss->nr_samples, cycles / PERIOD);
	print_profile(skel->bss->samples, skel->bss->nr_samples);
	write_profile_bpf__destroy(skel);
	return 0;
}
