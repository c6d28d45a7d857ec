// SPDX-License-Identifier: GPL-2.0
/* What each kind of probe costs on the meters. */
#include <err.h>
#include <errno.h>
#include <unistd.h>

#include "bench_probes.h"
#include "bench_probes.skel.h"

struct bpf_link *attach_probe(struct bpf_object *obj, const char *set,
			      const struct probe_kind *kind)
{
	return attach(find_program(obj, probe_name(set, kind)));
}

void load_set(struct bpf_object_skeleton *skel, const char *set)
{
	for (const struct probe_kind *kind = probe_kinds(); skel && kind->name; kind++)
		bpf_program__set_autoload(find_program(*skel->obj, probe_name(set, kind)), true);
	load_programs(skel, &(const char *){ NULL });
}

/* A hit, with its system call and one read(2) of the meter. */
static long measure_hit(const struct meter *meter, enum site site)
{
	int fd = open_own(meter->attr);
	long values[HITS];

	for (int i = 0; i < HITS; i++) {
		__u64 before = read_event(fd).counter;

		hit(site);
		values[i] = read_event(fd).counter - before;
	}
	close(fd);
	return median(values);
}

void report_hits(struct bpf_object *obj, const char *set)
{
	for (const struct probe_kind *kind = probe_kinds(); kind->name; kind++) {
		long costs[8] = {};
		struct bpf_link *link;

		for (int i = 0; meters[i].unit; i++)
			costs[i] = -measure_hit(&meters[i], kind->site);

		link = attach_probe(obj, set, kind);
		for (int i = 0; meters[i].unit; i++)
			report(meters[i].unit, probe_name(set, kind),
			       costs[i] + measure_hit(&meters[i], kind->site));
		bpf_link__destroy(link);
	}
}

PART(probes)
{
	report_hits(LOAD_SET(bench_probes, "empty")->obj, "empty");
}

/* With no probe of ours.  Run under a tracer, this shows what that adds to a call. */
PART(call)
{
	int calls = 0;

	for (const struct meter *meter = meters; meter->unit; meter++, calls += HITS)
		report(meter->unit, "call", measure_hit(meter, AT_ENTRY));
	report("count", "calls", calls);
}

/* From a read in the entry probe to one in the exit probe. */
static long measure_pair(struct bench_probes_bpf *skel, const struct meter *meter)
{
	int fd = open_own(meter->attr);
	long values[HITS];

	store(skel->maps.meter, 0, fd);
	for (int i = 0; i < HITS; i++) {
		skel->bss->latest = -ENODATA;
		hit(AT_ENTRY);
		if (skel->bss->previous < 0 || skel->bss->latest < 0)
			errx(1, "a probe of a pair did not read the meter");
		values[i] = skel->bss->latest - skel->bss->previous;
	}
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	return median(values);
}

PART(pairs)
{
	struct bench_probes_bpf *skel = LOAD_SET(bench_probes, "pair");

	for (const struct probe_kind *kind = probe_kinds(); kind->site == AT_ENTRY; kind += 2) {
		struct bpf_link *entry, *exit;

		/* Nobody would use two sessions for the two ends. */
		if (is_session(kind))
			continue;

		entry = attach_probe(skel->obj, "pair", kind);
		exit = attach_probe(skel->obj, "pair", kind + 1);
		for (const struct meter *meter = meters; meter->unit; meter++)
			report(meter->unit, probe_name("pair", kind), measure_pair(skel, meter));
		bpf_link__destroy(exit);
		bpf_link__destroy(entry);
	}
}
