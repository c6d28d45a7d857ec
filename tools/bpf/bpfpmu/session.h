/* SPDX-License-Identifier: GPL-2.0 */
/* Running until the command ends, the processes end, the time is up, or Ctrl-C. */
#ifndef BPFPMU_SESSION_H
#define BPFPMU_SESSION_H

#include <bpf/libbpf.h>

#include "follow.h"

/* Before anything is opened: check the processes, and make room for descriptors. */
void session_prepare(void);

/* Exit with what to do, if a step in loading the BPF programs has given @error. */
void check_load(int error);

struct session {
	struct follow *follow;
	struct bpf_map *followed;
	const char *what;		/* has been attached to */

	/* Gets the seconds since the start, at each interval and at the end. */
	void (*report)(double seconds, bool last);

	/* These are optional. */
	void (*start)(void);		/* just before any task is followed */
	void (*drain)(void);		/* between reports, every @drain_ms */
	int drain_ms;
};

/* The probes are attached: say so, and run.  Returns the exit status. */
int session_run(const struct session *session);

/* Wait for the programs that are running now to finish. */
void wait_for_programs(void);

#endif /* BPFPMU_SESSION_H */
