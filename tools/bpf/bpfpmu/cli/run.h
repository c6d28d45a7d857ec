/* SPDX-License-Identifier: GPL-2.0 */
/* A command's main loop. */
#ifndef BPFPMU_CLI_RUN_H
#define BPFPMU_CLI_RUN_H

#include "lib/session.h"

struct run {
	/* These three are NULL if the command follows tasks in another way. */
	struct follow *follow;
	struct bpf_map *followed;
	struct bpf_object *object;	/* with the programs of bpf/follow.bpf.h */
	const char *what;		/* has been attached to */

	/* Gets the seconds since the start, at each interval and at the end. */
	void (*report)(double seconds, bool last);

	/* These are optional. */
	void (*start)(void);		/* just before any task is followed */
	void (*drain)(void);		/* between reports, every @drain_ms */
	int drain_ms;
	bool to_stderr;			/* the results, unless there is a -o */
};

/* Has any task that is to be followed been missed so far, or may one have been? */
bool tasks_were_missed(const struct run *run);

/* The probes are attached: open the output, say so, and run.  Returns the exit status. */
int run_session(struct session *session, const struct run *run);

#endif /* BPFPMU_CLI_RUN_H */
