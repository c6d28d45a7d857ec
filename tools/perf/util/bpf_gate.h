/* SPDX-License-Identifier: GPL-2.0 */
/* perf record --gate: sample only inside a region.  Errors are printed. */
#ifndef PERF_UTIL_BPF_GATE_H
#define PERF_UTIL_BPF_GATE_H

#include <stdbool.h>

#include <linux/bits.h>
#include <linux/compiler.h>

#include "mmap.h"

struct evlist;
struct record_opts;

/*
 * In the misc of a PERF_RECORD_LOST_SAMPLES, beside PERF_RECORD_MISC_LOST_SAMPLES_BPF: the count
 * is of a gate's missed hits.  A perf that does not know this still shows that there was a loss.
 */
#define PERF_RECORD_MISC_LOST_SAMPLES_GATE	BIT(14)

/* The options, as typed. */
struct gate_opts {
	const char *function;
	const char *begin;
	const char *end;
	const char *scope;
	bool park;
};

#ifdef HAVE_BPF_SKEL

/*
 * Check the options and attach the probes, once the evlist has its CPUs and
 * threads.  Without any of the options, this and the others do nothing.
 */
int gate__prepare(const struct gate_opts *opts, struct evlist *evlist,
		  struct record_opts *record_opts);

/* Put the events behind the gate, once they are open and before they run. */
int gate__start(struct evlist *evlist);

/* perf_mmap__push(), without the samples that are in the gate's own probes. */
int gate__push(struct mmap *map, void *to,
	       int push(struct mmap *map, void *to, void *buf, size_t size));

/* The hits that the gate has missed so far, and the tasks that it could not follow. */
u64 gate__missed(void);

/* Say how many regions there were. */
void gate__report(void);

void gate__cleanup(void);

#else

static inline int gate__prepare(const struct gate_opts *opts __maybe_unused,
				struct evlist *evlist __maybe_unused,
				struct record_opts *record_opts __maybe_unused)
{
	return 0;
}

static inline int gate__start(struct evlist *evlist __maybe_unused)
{
	return 0;
}

static inline int gate__push(struct mmap *map, void *to,
			     int push(struct mmap *map, void *to, void *buf, size_t size))
{
	return perf_mmap__push(map, to, push);
}

static inline u64 gate__missed(void)
{
	return 0;
}

static inline void gate__report(void) { }
static inline void gate__cleanup(void) { }

#endif /* HAVE_BPF_SKEL */

#endif /* PERF_UTIL_BPF_GATE_H */
