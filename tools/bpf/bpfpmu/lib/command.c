// SPDX-License-Identifier: GPL-2.0
/* The user's command.  See command.h. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/command.h"
#include "lib/family.h"

/* Between SIGTERM and SIGKILL. */
#define GRACE_MS	5000

static pid_t guard;

/* The guard acts when this end of a pipe is closed, which our death does too. */
static int lifeline = -1;

static __noreturn void become_command(char **argv, int channel)
{
	char byte;
	int error;

	/* Without this byte, the parent has given up. */
	if (read(channel, &byte, 1) != 1)
		_exit(EXIT_FAILURE);

	execvp(argv[0], argv);
	error = errno;
	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

static __noreturn void become_guard(int pidfd, int watched)
{
	struct rlimit files;
	sigset_t all;
	char byte;

	/* It must outlive a signal to our process group, or to every "bpfpmu". */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "command-guard");

	/* Whoever reads our output must not wait for the guard. */
	dup2(watched, STDIN_FILENO);
	dup2(pidfd, STDOUT_FILENO);
	close_range(STDERR_FILENO, ~0U, 0);

	/* It takes a descriptor for each process of the command. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	if (!read(STDIN_FILENO, &byte, 1))
		end_family(STDOUT_FILENO, GRACE_MS);
	_exit(0);
}

void command_end(void)
{
	if (lifeline >= 0)
		close(lifeline);
	lifeline = -1;
}

/* The command is reaped too, if it has ended, as not every init does that. */
static void wait_for_guard(int status __maybe_unused, void *pid)
{
	command_end();
	waitpid(guard, NULL, 0);
	waitpid((long)pid, NULL, WNOHANG);
}

static int start_guard(const struct command *command)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	guard = fork();
	if (guard < 0)
		return -1;
	if (!guard)
		become_guard(command->pidfd, ends[0]);

	close(ends[0]);
	lifeline = ends[1];
	return on_exit(wait_for_guard, (void *)(long)command->pid);
}

static int start_waiting_process(struct command *command)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	command->pid = fork();
	if (command->pid < 0)
		return -1;
	if (!command->pid) {
		close(ends[0]);
		become_command(command->argv, ends[1]);
	}

	/* If this is ignored, as it can be inherited, there is no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	close(ends[1]);
	command->channel = ends[0];
	command->pidfd = syscall(SYS_pidfd_open, command->pid, 0);
	return command->pidfd < 0 ? -1 : 0;
}

struct error *command_fork(struct command *command)
{
	if (start_waiting_process(command) || start_guard(command))
		return failure("cannot start %s: %s\nSee the limits on processes and files, %s",
			       command->argv[0], strerror(errno), "with ulimit -a.");
	return NULL;
}

struct error *command_release(struct command *command)
{
	int error;

	/* If it has been killed meanwhile, its status says so. */
	if (send(command->channel, "", 1, MSG_NOSIGNAL) != 1 ||
	    read(command->channel, &error, sizeof(error)) <= 0)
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
