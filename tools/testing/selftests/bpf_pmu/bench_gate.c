// SPDX-License-Identifier: GPL-2.0
/* What a gate costs, saves and loses. */
#include <unistd.h>

#include "bench.h"
#include "bench_filter.skel.h"
#include "gates.h"

#ifdef __x86_64__

#define PERIOD		100003
#define SAMPLING(...)	INSTRUCTIONS(.sample_period = PERIOD, __VA_ARGS__)

static bool have_gates(void)
{
	return kernel_has("bpf_perf_event_sample_enable");
}

static long spent(struct bpf_program *prog)
{
	long values[HITS];

	for (int i = 0; i < HITS; i++) {
		run(prog);
		values[i] = gate_skel->bss->spent;
	}
	return median(values);
}

PART(gate_calls)
{
	if (!have_gates())
		return;

	use_gates(LOAD(gate, "no_pair", "pair_for_map", "pair_for_cpu"));
	gate_event(nth_cpu(0), open_own(SAMPLING(.disabled = 1)));

	for (const struct meter *meter = meters; meter->unit; meter++) {
		int fd = open_own(meter->attr);
		long base;

		store(gate_skel->maps.plain, 0, fd);
		base = spent(gate_skel->progs.no_pair);
		report(meter->unit, "gate_pair_for_map",
		       spent(gate_skel->progs.pair_for_map) - base);
		report(meter->unit, "gate_pair_for_slot",
		       spent(gate_skel->progs.pair_for_cpu) - base);
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	}
}

static struct bench_filter_bpf *filter;

static void set_region(bool gated, bool open)
{
	if (gated)
		gate_call(open ? ENABLE : DISABLE, BPF_F_WHOLE_MAP);
	else
		filter->bss->in_region = open;
}

/* Interrupts per 1,000 periods of work, with a region of a tick in every 100. */
static long measure_interrupts(bool gated)
{
	int work = open_own(INSTRUCTIONS(USER_ONLY, .pinned = 1));
	int fd = open_own(SAMPLING(USER_ONLY));
	long pmis = count_pmis();

	if (gated)
		gate_event(0, fd);
	else
		attach_to_event(filter->progs.filter, fd);

	for (int i = 0; i < 5; i++) {
		set_region(gated, true);
		spin_ticks(1);
		set_region(gated, false);
		spin_ticks(99);
	}
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);

	pmis = (count_pmis() - pmis) * 1000 * PERIOD / read_event(work).counter;
	close(work);
	return pmis;
}

PART(gate_interrupts)
{
	filter = LOAD(bench_filter);
	report("interrupts_per_1000_periods", "filter", measure_interrupts(false));
	if (have_gates()) {
		use_parking_gates(NULL);
		report("interrupts_per_1000_periods", "gate", measure_interrupts(true));
	}
}

static void measure_loss(const char *name, int cpu, int sampled_cpu)
{
	report("percent_of_samples_kept", name, percent_kept(cpu, sampled_cpu));
}

/* With BPF_F_GATE_PARK.  gate_test checks that nothing is lost without it. */
PART(gate_loss)
{
	if (!have_gates())
		return;
	if (nth_cpu(1) < 0) {
		leave_out("a gate's losses", "there is only one CPU");
		return;
	}

	use_parking_gates("region");
	measure_loss("same_cpu", nth_cpu(0), nth_cpu(0));
	keep_busy(nth_cpu(1));
	measure_loss("remote_cpu", nth_cpu(0), nth_cpu(1));
	measure_loss("interrupts_off", nth_cpu(1), nth_cpu(1));
}

#endif /* __x86_64__ */
