// SPDX-License-Identifier: GPL-2.0
/* Running a session.  See session.h. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "lib/family.h"
#include "lib/session.h"

#define INITIAL_PID_NAMESPACE	0xeffffffcU

__u32 own_pid_namespace(void)
{
	struct stat status;

	if (stat("/proc/self/ns/pid", &status) || status.st_ino == INITIAL_PID_NAMESPACE)
		return 0;
	return status.st_ino;
}

struct error *session_open(struct session *session, const struct scope *scope)
{
	struct error *err;
	struct rlimit files;

	*session = (struct session){ .scope = scope, .status = -1, .command.argv = scope->command };
	err = scope->command ? command_fork(&session->command) : NULL;
	if (err)
		return err;

	/* Each probe, and each event on each CPU, takes a descriptor. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	session->polled = xalloc(scope->nr_pids + 1, sizeof(*session->polled));
	for (int i = 0; i < scope->nr_pids; i++) {
		int fd = syscall(SYS_pidfd_open, scope->pids[i], 0);

		if (fd < 0)
			return failure("cannot follow process %d: %s\n-p takes the ids of %s",
				       scope->pids[i], strerror(errno),
				       "running processes, and not those of threads.");
		session->polled[i + 1] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
	return check_cpus();
}

static struct error *mark(struct bpf_map *followed, int pidfd, __u32 state)
{
	int error;

	/* Of the sessions that give a task its first storage at once, all but one must redo it. */
	do {
		error = bpf_map__update_elem(followed, &pidfd, sizeof(pidfd), &state,
					     sizeof(state), 0);
	} while (error == -EAGAIN);

	/* A process can have ended since it was looked up. */
	if (error && error != -ENOENT)
		return failure("cannot follow a process: %s", strerror(-error));
	return NULL;
}

static struct error *catch_signals(struct session *session)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	/* Not under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);

	/* The command's process can have been killed already. */
	raise(SIGCHLD);

	*session->polled = (struct pollfd){ signalfd(-1, &set, SFD_CLOEXEC), .events = POLLIN };
	if (session->polled->fd < 0)
		return failure("cannot wait for signals: %s", strerror(errno));
	return NULL;
}

struct error *session_follow(struct session *session, struct follow *follow,
			     struct bpf_map *followed)
{
	const struct scope *scope = session->scope;
	struct error *err = catch_signals(session);

	if (!follow)
		return err;

	session->followed = followed;
	follow->all_tasks = scope->all_tasks;
	for (int cpu = 0; cpu < possible_cpus() && cpu < FOLLOW_MAX_CPUS; cpu++)
		follow->skip_cpu[cpu] = !cpu_is_in(scope->cpus, cpu);
	for (int i = 1; i <= scope->nr_pids && !err; i++)
		err = mark(followed, session->polled[i].fd, FOLLOW_NOW);
	return err;
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

struct error *session_start(struct session *session)
{
	struct command *command = &session->command;
	struct error *err = NULL;

	session->start = now_ms();
	if (!command->argv)
		return NULL;

	/* The command counts from its exec on, as with perf. */
	if (session->followed && !session->scope->nr_pids)
		err = mark(session->followed, command->pidfd, FOLLOW_AFTER_EXEC);
	return err ?: command_release(command);
}

/* These return the exit status if the session is over, and otherwise -1. */
static int take_signal(struct session *session)
{
	struct signalfd_siginfo info;

	if (read(session->polled->fd, &info, sizeof(info)) != sizeof(info))
		return -1;

	if (info.ssi_signo == SIGCHLD)
		return command_status(&session->command);
	if (!session->command.pid)
		return 0;

	/* The command gets one chance to end by itself.  A terminal has told it too. */
	if (session->passed_on || info.ssi_signo == SIGHUP)
		return EXIT_SIGNALLED + info.ssi_signo;
	if (info.ssi_code != SI_KERNEL)
		signal_family(session->command.pidfd, info.ssi_signo);
	session->passed_on = true;
	return -1;
}

static int wait_a_while(struct session *session, int ms)
{
	struct pollfd *polled = session->polled;
	int alive = 0;

	if (poll(polled, session->scope->nr_pids + 1, ms) <= 0)
		return -1;
	if (polled[0].revents)
		return take_signal(session);

	for (int i = 1; i <= session->scope->nr_pids; i++) {
		if (polled[i].revents)
			polled[i].fd = -1;
		alive += polled[i].fd >= 0;
	}
	return alive || session->command.pid ? -1 : 0;
}

/* The time until @deadline, if there is one and it is sooner than @ms. */
static int sooner(int ms, long long deadline, long long now)
{
	long long left = deadline > now ? deadline - now : 0;

	return deadline && (ms < 0 || left < ms) ? left : ms;
}

enum session_turn session_wait(struct session *session, int drain_ms)
{
	int interval = session->scope->interval_ms, timeout = session->scope->timeout_ms;
	long long now = now_ms() - session->start;

	/* From now, so that a slow report is not followed by others at once. */
	if (interval && session->next_report <= session->now)
		session->next_report = now - now % interval + interval;
	if (drain_ms && session->next_drain <= session->now)
		session->next_drain = now + drain_ms;

	for (;;) {
		int ms = sooner(sooner(-1, session->next_report, now), session->next_drain, now);

		session->status = wait_a_while(session, sooner(ms, timeout, now));
		now = now_ms() - session->start;
		session->now = now;

		if (session->status < 0 && timeout && now >= timeout)
			session->status = 0;
		if (session->status >= 0) {
			command_end();
			return SESSION_OVER;
		}
		if (interval && now >= session->next_report)
			return SESSION_REPORT;
		if (drain_ms && now >= session->next_drain)
			return SESSION_DRAIN;
	}
}
