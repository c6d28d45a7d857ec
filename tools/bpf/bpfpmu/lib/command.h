/* SPDX-License-Identifier: GPL-2.0 */
/* The user's command, as a child process. */
#ifndef BPFPMU_LIB_COMMAND_H
#define BPFPMU_LIB_COMMAND_H

#include <signal.h>
#include <sys/resource.h>

#include "lib/error.h"

/* As a shell has it. */
#define EXIT_SIGNALLED	128

struct command {
	char **argv;
	pid_t pid;		/* 0 unless it runs */
	int go, failure;	/* pipes, until it has been released */

	/* What it inherits, in place of what the session has made of them. */
	struct rlimit files;
	sigset_t signals;
};

/* Make the process, which waits before its exec. */
__checked struct error *command_fork(struct command *command);

/* Let it exec.  Fails if it could not. */
__checked struct error *command_release(struct command *command);

/* Its exit status, as a shell would give it; or -1 if it has not ended. */
int command_status(struct command *command);

#endif /* BPFPMU_LIB_COMMAND_H */
