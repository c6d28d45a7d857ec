// SPDX-License-Identifier: GPL-2.0
/* Make perf_event_open(2) fail, and print the branches that led there. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sample.h"
#include "symbols.h"
#include "why_errno.h"
#include "why_errno.skel.h"

#define ATTEMPTS	10

static const char help[] =
	"Usage: pmu_why_errno [--kretprobe]\n"
	"Print the branches that lead perf_event_open(2) to reject a bad\n"
	"read_format, as seen from fexit or from a kretprobe.\n";

static void print_branch(const struct perf_branch_entry *branch)
{
	const struct symbol *from = find_symbol(branch->from), *to = find_symbol(branch->to);
	int width = printf("  %s+0x%llx", from->name, branch->from - from->start);

	printf("%*s -> %s+0x%llx\n", width < 36 ? 36 - width : 0, "", to->name,
	       branch->to - to->start);
}

/* Returns false if the probe's own branches have pushed out all of the call's. */
static bool print_snapshot(const struct snapshot *snapshot, int error)
{
	struct perf_branch_entry taken[sizeof(snapshot->entries) / sizeof(*snapshot->entries)];
	int n = 0, own = 0;

	/* AMD also records the guesses that it took back. */
	for (size_t i = 0; i < snapshot->size / sizeof(*taken); i++) {
		if (snapshot->entries[i].spec != PERF_BR_SPEC_WRONG_PATH)
			taken[n++] = snapshot->entries[i];
	}

	while (own < n && !strstr(find_symbol(taken[own].from)->name, "sys_perf_event_open"))
		own++;
	if (own == n)
		return false;

	printf("perf_event_open: %s.  Its last %d branches, oldest first:\n",
	       strerror(error), n - own);
	for (int i = n - 1; i >= own; i--)
		print_branch(&taken[i]);
	printf("The probe itself took %d more.\n", own);
	return true;
}

static int fail_perf_event_open(void)
{
	struct perf_event_attr attr = HARDWARE_EVENT(CPU_CYCLES);

	attr.read_format = 1ULL << 63;
	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
		errx(1, "perf_event_open accepted a bad read_format");
	return errno;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = HARDWARE_EVENT(CPU_CYCLES);
	bool kretprobe = argc > 1 && !strcmp(argv[1], "--kretprobe");
	struct why_errno_bpf *skel;

	if (argc > 1 + kretprobe)
		usage(help, argv[1 + kretprobe]);

	/* This event takes no samples.  It keeps the recorder running. */
	attr.pinned = 1;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY;
	open_task_event("cycles with branch records", attr, 0, -1);

	skel = why_errno_bpf__open();
	check_loaded(skel);
	bpf_program__set_autoload(kretprobe ? skel->progs.on_kretprobe :
					      skel->progs.on_fexit, true);
	check_loaded(why_errno_bpf__load(skel) ? NULL : skel);
	skel->bss->thread = gettid();
	if (why_errno_bpf__attach(skel))
		err(1, "cannot probe perf_event_open(2)");

	/* The first call may fault its arguments in, and any can be interrupted. */
	fail_perf_event_open();
	for (int i = 0; i < ATTEMPTS; i++) {
		int error = fail_perf_event_open();

		if (skel->bss->result.size < 0)
			errx(1, "cannot take a branch snapshot: %s\n"
				"Stop whatever else is using the PMU or the LBR.",
			     strerror(-skel->bss->result.size));
		if (print_snapshot(&skel->bss->result, error)) {
			why_errno_bpf__destroy(skel);
			return 0;
		}
	}
	errx(1, "none of the call's branches were left when the probe ran\n%s",
	     kretprobe ? "Leave out --kretprobe: fexit takes fewer of its own." :
			 "Use a kernel without debugging options.");
}
