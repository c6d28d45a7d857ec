// SPDX-License-Identifier: GPL-2.0
/* The user's command.  See command.h. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/command.h"

static __noreturn void become_command(const struct command *command, int go, int failure)
{
	char byte;
	int error;

	/* Without this byte, the parent has died. */
	if (read(go, &byte, 1) == 1) {
		setrlimit(RLIMIT_NOFILE, &command->files);
		sigprocmask(SIG_SETMASK, &command->signals, NULL);
		execvp(command->argv[0], command->argv);
	}
	error = errno;
	_exit(write(failure, &error, sizeof(error)) < 0);
}

struct error *command_fork(struct command *command)
{
	int go[2], failed[2];
	pid_t pid;

	if (pipe2(go, O_CLOEXEC) || pipe2(failed, O_CLOEXEC))
		return failure("cannot make a pipe: %s", strerror(errno));
	pid = fork();
	if (pid < 0)
		return failure("cannot start %s: %s", command->argv[0], strerror(errno));
	if (!pid) {
		close(go[1]);
		become_command(command, go[0], failed[1]);
	}

	close(failed[1]);
	command->pid = pid;
	command->go = go[1];
	command->failure = failed[0];
	return NULL;
}

struct error *command_release(struct command *command)
{
	int error;

	if (write(command->go, "", 1) != 1 || read(command->failure, &error, sizeof(error)) <= 0)
		return NULL;

	return new_error(error == ENOENT ? ERROR_NOT_FOUND : ERROR_CANNOT_RUN, "cannot run %s: %s",
			 command->argv[0], strerror(error));
}

int command_status(struct command *command)
{
	int status;

	if (!command->pid || waitpid(command->pid, &status, WNOHANG) != command->pid)
		return -1;

	command->pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
}
