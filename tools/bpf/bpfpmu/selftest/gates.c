// SPDX-License-Identifier: GPL-2.0
/* That an open gate passes all of the known loop's samples, and a closed one none. */
#include <errno.h>

#include "selftest/checks.h"
#include "selftest/code.h"
#include "selftest/report.h"
#include "selftest/rig.h"

/* So long that perf does not throttle a fast CPU. */
#define PERIOD		2000003
#define SAMPLES		40

/* A period can begin outside the loop, and its interrupt can skid out of it. */
#define SLACK		2

static __s64 samples_of_loop(void)
{
	__s64 before = rig.skel->bss->samples;

	bpfpmu_known_loop(SAMPLES * PERIOD / 2);
	return rig.skel->bss->samples - before;
}

static struct error *sample_in_turns(__s64 *open, __s64 *closed)
{
	struct error *err;

	*closed = samples_of_loop();
	err = as_error(run_once(rig.skel->progs.enable_gate));
	*open = samples_of_loop();
	err = err ?: as_error(run_once(rig.skel->progs.disable_gate));
	*closed += samples_of_loop();
	return err;
}

void check_gates(void)
{
	const char *name = "samples of a loop, with the gate open";
	struct perf_event_attr attr = own_attr("instructions:u");
	struct bpf_link *link = NULL;
	__s64 open = 0, closed = 0;
	struct error *err;
	int fd;

	if (!rig.has_gates) {
		report_absent("sample gates", "The bpf-pmu patches add them.");
		return;
	}

	attr.sample_period = PERIOD;
	err = open_own(attr, rig.skel->maps.gated, &fd);
	if (!err) {
		link = bpf_program__attach_perf_event(rig.skel->progs.count_sample, fd);
		err = link ? sample_in_turns(&open, &closed) : load_error(-errno);
	}
	/* The link owns the descriptor. */
	if (link)
		bpf_link__destroy(link);
	else
		close_own(fd);

	if (report_failure(name, err))
		return;
	report_range(name, open, SAMPLES - SLACK, SAMPLES + SLACK);
	/* With no samples at all, this would prove nothing. */
	if (open)
		report_range("samples of a loop, with the gate closed", closed, 0, 0);
}
