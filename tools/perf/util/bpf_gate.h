/* SPDX-License-Identifier: GPL-2.0 */
/* perf record --gate: sample only inside a region.  Errors are printed. */
#ifndef PERF_UTIL_BPF_GATE_H
#define PERF_UTIL_BPF_GATE_H

#include <linux/compiler.h>

struct evlist;
struct record_opts;

/* The options, as typed. */
struct gate_opts {
	const char *function;
	const char *begin;
	const char *end;
	const char *scope;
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

static inline void gate__report(void) { }
static inline void gate__cleanup(void) { }

#endif /* HAVE_BPF_SKEL */

#endif /* PERF_UTIL_BPF_GATE_H */
