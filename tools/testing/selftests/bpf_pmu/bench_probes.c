// SPDX-License-Identifier: GPL-2.0
/* What each kind of probe costs, in LBR entries and on the meters. */
#include <err.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "bench_probes.skel.h"
#include "probes.h"

static struct bench_probes_bpf *skel;

static void load_set(const char *set)
{
	skel = bench_probes_bpf__open();
	if (!skel)
		err(1, "open of a skeleton");
	for (const struct probe_kind *kind = probe_kinds; kind->name; kind++)
		bpf_program__set_autoload(find_program(skel->obj, probe_name(set, kind)), true);
	if (bench_probes_bpf__load(skel))
		err(1, "load of the programs called %s", set);
}

static struct bpf_link *attach_probe(const char *set, const struct probe_kind *kind)
{
	return attach(find_program(skel->obj, probe_name(set, kind)));
}

/* Negative if the snapshot fails. */
static long measure_waste(const char *set, const struct probe_kind *kind)
{
	struct bpf_link *link = attach_probe(set, kind);
	long values[HITS];

	for (int i = 0; i < HITS; i++) {
		long size;

		skel->bss->size = -ENODATA;
		hit(kind->site);
		size = skel->bss->size;
		values[i] = size < 0 ? size :
			    count_waste(kind->site, skel->bss->entries,
					size / sizeof(*skel->bss->entries));
	}
	bpf_link__destroy(link);
	return median(values);
}

static bool kernel_has_at_probe(void)
{
	load_set("at_probe");
	return measure_waste("at_probe", probe_kinds) != -EINVAL;
}

static void report_waste(const char *set)
{
	load_set(set);
	for (const struct probe_kind *kind = probe_kinds; kind->name; kind++) {
		long waste = measure_waste(set, kind);

		if (waste < 0)
			errx(1, "no snapshot in %s: %s", kind->name, strerror(-waste));
		report("wasted_entries", probe_name(set, kind), waste);
	}
}

PART(waste)
{
	if (open_lbr() < 0) {
		leave_out("wasted entries", "the machine records no branches");
		return;
	}
	report_waste("snapshot");
	if (kernel_has_at_probe())
		report_waste("at_probe");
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

/* What each probe of @set adds to a hit. */
static void report_hits(const char *set)
{
	load_set(set);
	for (const struct probe_kind *kind = probe_kinds; kind->name; kind++) {
		long costs[8] = {};
		struct bpf_link *link;

		for (int i = 0; meters[i].unit; i++)
			costs[i] = -measure_hit(&meters[i], kind->site);

		link = attach_probe(set, kind);
		for (int i = 0; meters[i].unit; i++)
			report(meters[i].unit, probe_name(set, kind),
			       costs[i] + measure_hit(&meters[i], kind->site));
		bpf_link__destroy(link);
	}
}

PART(probes)
{
	report_hits("empty");
	if (open_lbr() >= 0 && kernel_has_at_probe())
		report_hits("held");
}

/* From a read in the entry probe to one in the exit probe. */
static long measure_pair(const struct meter *meter)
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
	load_set("pair");
	for (const struct probe_kind *kind = probe_kinds; kind->site == AT_ENTRY; kind += 2) {
		struct bpf_link *entry = attach_probe("pair", kind);
		struct bpf_link *exit = attach_probe("pair", kind + 1);

		for (const struct meter *meter = meters; meter->unit; meter++)
			report(meter->unit, probe_name("pair", kind), measure_pair(meter));
		bpf_link__destroy(exit);
		bpf_link__destroy(entry);
	}
}
