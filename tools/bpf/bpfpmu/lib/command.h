/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user's command, as a child process.
 *
 * It is forked before the session changes anything, so its environment, limits, signals,
 * affinity and descriptors are those that we were started with.  A second child, the
 * guard, ends the command and its descendants if we go first, in whatever way.
 */
#ifndef BPFPMU_LIB_COMMAND_H
#define BPFPMU_LIB_COMMAND_H

#include <sys/types.h>

#include "lib/error.h"

/* As a shell has it. */
#define EXIT_SIGNALLED	128

struct command {
	char **argv;
	pid_t pid;		/* 0 unless it runs */
	int pidfd;
	int channel;		/* to the process, until its exec */
};

/* Make the process, which waits before its exec.  There can be only one. */
__checked struct error *command_fork(struct command *command);

/* Let it exec.  Fails if it could not. */
__checked struct error *command_release(struct command *command);

/* Its exit status, as a shell would give it; or -1 if it has not ended. */
int command_status(struct command *command);

/* Have the guard end the command now.  exit() waits until that is done. */
void command_end(void);

#endif /* BPFPMU_LIB_COMMAND_H */
