// SPDX-License-Identifier: GPL-2.0
/* Running a session.  See session.h. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/membarrier.h>

#include "counters.h"
#include "options.h"
#include "session.h"

/* As a shell has them. */
#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128

/* The signals' descriptor, and then one for each process of -p. */
static struct pollfd *polled;
static struct rlimit old_files;
static sigset_t old_signals;
static pid_t child;

void session_prepare(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &old_files)) {
		files = (struct rlimit){ old_files.rlim_max, old_files.rlim_max };
		setrlimit(RLIMIT_NOFILE, &files);
	}

	polled = xalloc(options.nr_pids + 1, sizeof(*polled));
	for (int i = 0; i < options.nr_pids; i++) {
		int fd = syscall(SYS_pidfd_open, options.pids[i], 0);

		if (fd < 0)
			die("cannot follow process %d: %s\n"
			    "-p takes the ids of running processes, and not those of threads.",
			    options.pids[i], strerror(errno));
		polled[i + 1] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
}

void check_load(int error)
{
	if (error)
		die("cannot load the BPF programs: %s\n%s", strerror(-error),
		    error == -EPERM ? "Run this as root." :
		    "\"bpfpmu check\" says what the kernel lacks, and -v shows its log.");
}

void wait_for_programs(void)
{
	/* This is an RCU grace period, and is refused only with nohz_full. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		usleep(10000);
}

static void mark(struct bpf_map *followed, int pidfd, __u32 state)
{
	/* A process can have ended since it was looked up. */
	if (bpf_map__update_elem(followed, &pidfd, sizeof(pidfd), &state, sizeof(state), 0) &&
	    errno != ENOENT)
		die("cannot follow a process: %s", strerror(errno));
}

static noreturn void become_command(int go, int failure)
{
	char byte;
	int error;

	/* Without this byte, the parent has died. */
	if (read(go, &byte, 1) == 1) {
		setrlimit(RLIMIT_NOFILE, &old_files);
		sigprocmask(SIG_SETMASK, &old_signals, NULL);
		execvp(options.command[0], options.command);
	}
	error = errno;
	_exit(write(failure, &error, sizeof(error)) < 0);
}

/* The command counts from its exec on, as with perf. */
static void start_command(struct bpf_map *followed)
{
	int go[2], failure[2], error;

	if (pipe2(go, O_CLOEXEC) || pipe2(failure, O_CLOEXEC))
		die("cannot make a pipe: %s", strerror(errno));
	child = fork();
	if (child < 0)
		die("cannot start %s: %s", options.command[0], strerror(errno));
	if (!child) {
		close(go[1]);
		become_command(go[0], failure[1]);
	}

	close(failure[1]);
	if (!options.nr_pids)
		mark(followed, syscall(SYS_pidfd_open, child, 0), FOLLOW_AFTER_EXEC);
	if (write(go[1], "", 1) == 1 && read(failure[0], &error, sizeof(error)) > 0) {
		notice("cannot run %s: %s", options.command[0], strerror(error));
		_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
}

static void catch_signals(void)
{
	sigset_t set;

	/* If this is ignored, as it can be inherited, there is no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, &old_signals);

	polled[0] = (struct pollfd){ .fd = signalfd(-1, &set, SFD_CLOEXEC), .events = POLLIN };
	if (polled[0].fd < 0)
		die("cannot wait for signals: %s", strerror(errno));
}

/* These return the exit status if the session is over, and otherwise -1. */
static int take_signal(void)
{
	static bool passed_on;
	struct signalfd_siginfo info;
	int status;

	if (read(polled[0].fd, &info, sizeof(info)) != sizeof(info))
		return -1;

	if (info.ssi_signo == SIGCHLD) {
		if (!child || waitpid(child, &status, WNOHANG) != child)
			return -1;
		return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
	}
	if (!child)
		return 0;

	/* The command gets one chance to end by itself.  A terminal has told it too. */
	if (passed_on)
		return EXIT_SIGNALLED + info.ssi_signo;
	if (info.ssi_code != SI_KERNEL)
		kill(child, info.ssi_signo);
	passed_on = true;
	return -1;
}

static int wait_a_while(int ms)
{
	int alive = 0;

	if (poll(polled, options.nr_pids + 1, ms) <= 0)
		return -1;
	if (polled[0].revents)
		return take_signal();

	for (int i = 1; i <= options.nr_pids; i++) {
		if (polled[i].revents)
			polled[i].fd = -1;
		alive += polled[i].fd >= 0;
	}
	return alive || child ? -1 : 0;
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* The time until @deadline, if there is one and it is sooner than @ms. */
static int sooner(int ms, long long deadline, long long now)
{
	long long left = deadline > now ? deadline - now : 0;

	return deadline && (ms < 0 || left < ms) ? left : ms;
}

int session_run(const struct session *session)
{
	long long start, now = 0, next = options.interval_ms, next_drain = session->drain_ms;
	struct follow *follow = session->follow;
	int status = -1;

	output_open(options.output, options.separator);
	catch_signals();

	follow->all_tasks = options.all_tasks;
	for (int cpu = 0; cpu < possible_cpus() && cpu < FOLLOW_MAX_CPUS; cpu++)
		follow->skip_cpu[cpu] = !cpu_is_wanted(cpu);
	for (int i = 1; i <= options.nr_pids; i++)
		mark(session->followed, polled[i].fd, FOLLOW_NOW);
	if (session->start)
		session->start();
	follow->started = true;
	notice("attached to %s%s", session->what,
	       options.command || options.timeout_ms ? "" : "; Ctrl-C ends");

	start = now_ms();
	if (options.command)
		start_command(session->followed);

	while (status < 0) {
		int ms = sooner(sooner(-1, next, now), next_drain, now);

		status = wait_a_while(sooner(ms, options.timeout_ms, now));
		now = now_ms() - start;

		if (status < 0 && options.timeout_ms && now >= options.timeout_ms) {
			if (child)
				kill(child, SIGTERM);
			status = 0;
		} else if (status < 0 && next && now >= next) {
			session->report(now / 1e3, false);
			output_flush();
			now = now_ms() - start;
			next = now - now % options.interval_ms + options.interval_ms;
		} else if (status < 0 && next_drain && now >= next_drain) {
			session->drain();
			now = now_ms() - start;
			next_drain = now + session->drain_ms;
		}
	}

	session->report(now / 1e3, true);
	output_flush();
	if (follow->tasks_missed)
		notice("%llu new tasks were not followed, for lack of memory",
		       follow->tasks_missed);
	return status;
}
