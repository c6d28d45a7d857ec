// SPDX-License-Identifier: GPL-2.0
/* What a snapshot costs, and how many of its entries each kind of probe wastes. */
#include <err.h>
#include <errno.h>
#include <string.h>

#include "bench_snapshot.h"
#include "bench_snapshot.skel.h"

static bool start_recorder(const char *what, __u64 filter)
{
	int fd = open_own(LBR_EVENT(filter, .pinned = 1));

	if (fd < 0)
		leave_out(what, "the machine records no branches");
	return fd >= 0;
}

/* It filters nothing, so that no waste can hide by being dropped. */
bool record_branches(const char *what)
{
	return start_recorder(what, BRANCH(ANY) | BRANCH(KERNEL) | BRANCH(USER));
}

/* How far the meter moves between the two reads of @prog. */
static long apart(struct bench_snapshot_bpf *skel, struct bpf_program *prog)
{
	long values[HITS];

	for (int i = 0; i < HITS; i++) {
		run(prog);
		if (skel->bss->first < 0 || skel->bss->second < skel->bss->first ||
		    skel->bss->size < 0)
			errx(1, "a call in %s failed", bpf_program__name(prog));
		values[i] = skel->bss->second - skel->bss->first;
	}
	return median(values);
}

PART(calls)
{
	struct bench_snapshot_bpf *skel = LOAD(bench_snapshot);

	/* The filter that Documentation/bpf/pmu.rst recommends. */
	if (!start_recorder("snapshots", BRANCH(ANY) | BRANCH(KERNEL)))
		return;

	for (const struct meter *meter = meters; meter->unit; meter++) {
		int fd = open_own(meter->attr);

		store(skel->maps.meter, 0, fd);
		report(meter->unit, "snapshot", apart(skel, skel->progs.around_snapshot) -
						apart(skel, skel->progs.around_nothing));
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	}
}

long measure_waste(const struct snapshot_probes *probes, const struct probe_kind *kind)
{
	struct bpf_link *link = attach_probe(probes->obj, probes->set, kind);
	long values[HITS];

	for (int i = 0; i < HITS; i++) {
		long size;

		*probes->size = -ENODATA;
		hit(kind->site);
		size = *probes->size;
		values[i] = size < 0 ? size : count_waste(kind->site, probes->entries,
							  size / sizeof(*probes->entries));
	}
	bpf_link__destroy(link);
	return median(values);
}

void report_waste(const struct snapshot_probes *probes)
{
	for (const struct probe_kind *kind = probe_kinds(); kind->name; kind++) {
		long waste = measure_waste(probes, kind);

		if (waste < 0)
			errx(1, "no snapshot in %s: %s", kind->name, strerror(-waste));
		report("wasted_entries", probe_name(probes->set, kind), waste);
	}
}

PART(waste)
{
	struct bench_snapshot_bpf *skel = LOAD_SET(bench_snapshot, "snapshot");

	if (record_branches("wasted entries"))
		report_waste(&(struct snapshot_probes){
			skel->obj, "snapshot", skel->bss->entries, &skel->bss->size,
		});
}
