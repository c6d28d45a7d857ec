// SPDX-License-Identifier: GPL-2.0
/* What one call of each way to read costs, with its arguments. */
#include <err.h>
#include <unistd.h>

#include "bench.h"
#include "bench_calls.skel.h"

#define BATCH	4

static struct bench_calls_bpf *skel;

/* How far the meter moves between the two reads of @prog. */
static long apart(struct bpf_program *prog)
{
	long values[HITS];

	for (int i = 0; i < HITS; i++) {
		skel->bss->result = 0;
		run(prog);
		if (skel->bss->first < 0 || skel->bss->second < skel->bss->first ||
		    skel->bss->result < 0)
			errx(1, "a call in %s failed", bpf_program__name(prog));
		values[i] = skel->bss->second - skel->bss->first;
	}
	return median(values);
}

static void fill_slots(int from, int to, int fd)
{
	for (int slot = from; slot < to; slot++)
		store(skel->maps.events, slot, fd);
}

static void measure_batch(const char *unit)
{
	int fds[BATCH] = {
		-1, open_own(CYCLES(.pinned = 1)), open_own(INSTRUCTIONS(.pinned = 1)),
		open_own(BRANCHES(.pinned = 1)),
	};

	for (int slot = 1; slot < BATCH; slot++)
		store(skel->maps.events, slot, fds[slot]);

	report(unit, "read_value_of_4", apart(skel->progs.read_value_of_4));
	if (bpf_program__autoload(skel->progs.batch_of_4))
		report(unit, "batch_of_4", apart(skel->progs.batch_of_4));

	/* The map holds them on their counters for a grace period more. */
	for (int slot = 1; slot < BATCH; slot++) {
		event_ioctl(fds[slot], PERF_EVENT_IOC_DISABLE);
		close(fds[slot]);
	}
}

PART(calls)
{
	const char *batch = kernel_has("bpf_perf_event_read_batch") ? "batch_of_4" : NULL;

	for (const struct meter *meter = meters; meter->unit; meter++) {
		const char *unit = meter->unit;
		int fd = open_own(meter->attr);

		skel = LOAD(bench_calls, batch);
		fill_slots(0, 1, fd);
		report(unit, "read", apart(skel->progs.read_slot));
		report(unit, "read_variable_slot", apart(skel->progs.read_variable_slot));
		report(unit, "read_value", apart(skel->progs.read_value));
		measure_batch(unit);

		fill_slots(1, bpf_map__max_entries(skel->maps.events), fd);
		report(unit, "read_of_1024_slots", apart(skel->progs.read_slot));
		report(unit, "read_current_cpu", apart(skel->progs.read_current_cpu));

		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	}
}
