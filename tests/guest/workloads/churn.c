// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks, cgroups and sessions of bpfpmu stat that come and go at random.
 * Usage: churn SEED STEPS
 *
 * A unit of work is one umask() and PAGES page faults.  Session N leaves its JSON in session.N.
 * For each that has ended in good order, standard output gets the units that its rows must have.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGES		256
#define NR_WORKERS	8
#define NR_SESSIONS	4
#define MAX_PIDS	32768

/* Descriptors that survive an exec. */
#define ORDERS		100
#define ANSWERS		(ORDERS + NR_WORKERS)
#define SHARED		(ANSWERS + 1)

#define ROOT		"/sys/fs/cgroup/"

/* The first is not watched. */
static const char * const cgroups[] = { "out", "a", "a/b", "a/b/c", "d" };
#define NR_CGROUPS	5
#define WATCHED		"a,a/b,d"

struct order {
	enum { WORK, WORK_IN_A_THREAD, WORK_ACROSS_A_MOVE, FORK, EXEC } what;
	int number;
};

static int *moved;

static void *work(void *units)
{
	for (long i = 0; i < (long)units; i++) {
		char *pages = mmap(NULL, PAGES * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
				   0);

		for (int page = 0; page < PAGES; page++)
			pages[page * 4096] = 1;
		munmap(pages, PAGES * 4096);
		syscall(SYS_umask, 022);
	}
	return NULL;
}

static void answer(void)
{
	pid_t pid = getpid();

	if (write(ANSWERS, &pid, sizeof(pid)) != sizeof(pid))
		exit(1);
}

static int be_worker(int slot)
{
	struct order order;
	pthread_t thread;
	char text[16];

	signal(SIGCHLD, SIG_IGN);
	for (answer(); read(ORDERS + slot, &order, sizeof(order)) == sizeof(order); answer()) {
		if (order.what == WORK_IN_A_THREAD) {
			pthread_create(&thread, NULL, work, (void *)(long)order.number);
			pthread_join(thread, NULL);
		} else if (order.what == FORK) {
			if (!fork())
				slot = order.number;
		} else if (order.what == EXEC) {
			sprintf(text, "%d", slot);
			execl("/proc/self/exe", "churn", text, NULL);
		} else {
			work((void *)(long)order.number);
		}

		/* It stays on its CPU, so that no context switch settles its counts. */
		if (order.what == WORK_ACROSS_A_MOVE) {
			answer();
			while (!__atomic_load_n(moved, __ATOMIC_ACQUIRE))
				;
			work((void *)1);
		}
	}
	return 0;
}

static struct worker {
	pid_t pid;		/* or 0 */
	int orders, cgroup;
	bool followed[NR_SESSIONS];
} workers[NR_WORKERS];

enum kind { OF_PROCESS, OF_PROCESS_BY_CPU, OF_CGROUPS, BY_PROCESS, OF_CGROUP_BY_THREAD, NR_KINDS };

static struct session {
	pid_t pid;		/* or 0 */
	enum kind kind;
	int number;
	long units[MAX_PIDS];	/* in all, by cgroup or by pid */
} sessions[NR_SESSIONS];

static int answers;

static pid_t await(void)
{
	pid_t pid;

	if (read(answers, &pid, sizeof(pid)) != sizeof(pid) || pid >= MAX_PIDS)
		errx(1, "a worker has failed, or there are too many processes");
	return pid;
}

static pid_t tell(struct worker *worker, struct order order)
{
	if (write(worker->orders, &order, sizeof(order)) != sizeof(order))
		err(1, "cannot give an order");
	return await();
}

static bool is_under(int cgroup, int other)
{
	return !strncmp(cgroups[cgroup], cgroups[other], strlen(cgroups[other]));
}

static void count(const struct worker *worker, int units)
{
	for (int i = 0; i < NR_SESSIONS; i++) {
		struct session *session = &sessions[i];

		if (session->kind <= OF_PROCESS_BY_CPU)
			session->units[0] += worker->followed[i] * units;
		else if (session->kind == BY_PROCESS ||
			 (session->kind == OF_CGROUP_BY_THREAD && is_under(worker->cgroup, 1)))
			session->units[worker->pid] += units;

		for (int j = 0; session->kind == OF_CGROUPS && j < NR_CGROUPS; j++)
			session->units[j] += is_under(worker->cgroup, j) * units;
	}
}

static char *path_of(int cgroup, const char *file)
{
	static char path[64];

	snprintf(path, sizeof(path), ROOT "%s/%s", cgroups[cgroup], file);
	return path;
}

static void move(struct worker *worker, int cgroup)
{
	int fd = open(path_of(cgroup, "cgroup.procs"), O_WRONLY);

	if (dprintf(fd, "%d", worker->pid) < 0 || close(fd))
		err(1, "cannot write to cgroup.procs");
	worker->cgroup = cgroup;
}

static void remake(int cgroup)
{
	for (struct worker *worker = workers; worker < workers + NR_WORKERS; worker++) {
		if (worker->pid && is_under(worker->cgroup, cgroup))
			move(worker, 0);
	}

	/* A task that has been killed can be in it for a moment more. */
	for (int i = NR_CGROUPS - 1; i >= cgroup; i--) {
		while (is_under(i, cgroup) && rmdir(path_of(i, "")) && errno == EBUSY)
			usleep(1000);
	}
	for (int i = cgroup; i < NR_CGROUPS; i++) {
		if (is_under(i, cgroup) && mkdir(path_of(i, ""), 0755))
			err(1, "cannot make a cgroup");
	}
}

static void end_worker(struct worker *worker)
{
	struct pollfd ended = { syscall(SYS_pidfd_open, worker->pid, 0), POLLIN, 0 };

	kill(worker->pid, SIGKILL);
	poll(&ended, 1, -1);
	close(ended.fd);
	waitpid(worker->pid, NULL, WNOHANG);
	worker->pid = 0;
}

static void start_session(struct session *session, const struct worker *target)
{
	static const char * const options[NR_KINDS] = {
		"-p %d", "--per-cpu -p %d", "-G " WATCHED, "-a --per-process", "-G a --per-thread",
	};
	static int started;
	char which[64], command[256];
	int ready[2];

	*session = (struct session){ .kind = random() % NR_KINDS, .number = started++ };
	for (int i = 0; i < NR_WORKERS; i++)
		workers[i].followed[session - sessions] = &workers[i] == target;

	snprintf(which, sizeof(which), options[session->kind], target->pid);
	snprintf(command, sizeof(command),
		 "exec bpfpmu stat --json -o session.%d %s %s -e %s -- %s", session->number, which,
		 random() % 2 ? "-I 300" : "", "syscalls:sys_enter_umask,faults",
		 "sh -c 'echo; exec sleep 1000'");
	if (pipe2(ready, O_CLOEXEC))
		err(1, "cannot make a pipe");
	session->pid = fork();
	if (!session->pid) {
		dup2(ready[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
	}
	close(ready[1]);
	if (read(ready[0], which, 1) != 1)
		errx(1, "a session has not started");
	close(ready[0]);
}

static void end_session(struct session *session, int signal)
{
	kill(session->pid, signal);
	waitpid(session->pid, NULL, 0);
	session->pid = 0;
	if (signal == SIGKILL)
		return;

	printf("{\"session\": %d, \"by\": \"%s\", \"units\": {\"none\": 0", session->number,
	       session->kind <= OF_PROCESS_BY_CPU ? "all" :
	       session->kind == OF_CGROUPS ? "cgroup" : "pid");
	for (int i = 0; i < MAX_PIDS; i++) {
		if (!session->units[i])
			continue;
		if (session->kind != OF_CGROUPS)
			printf(", \"%d\": %ld", i, session->units[i]);
		else if (i && i != 3)
			printf(", \"%s\": %ld", cgroups[i], session->units[i]);
	}
	puts("}}");
	fflush(stdout);
}

static void step(void)
{
	struct worker *worker = &workers[random() % NR_WORKERS], *parent = workers;
	struct session *session = &sessions[random() % NR_SESSIONS];
	int choice = random() % 40, units = random() % 4 + 1, cgroup = random() % NR_CGROUPS;
	int orders = worker->orders;

	if (!worker->pid) {
		for (int i = random() % NR_WORKERS; i; i--)
			parent = parent == workers && workers[i].pid ? &workers[i] : parent;
		*worker = *parent;
		worker->orders = orders;
		worker->pid = tell(parent, (struct order){ FORK, worker - workers });
		worker->pid += await() - parent->pid;
	} else if (choice < 16) {
		tell(worker, (struct order){ choice < 10 ? WORK : WORK_IN_A_THREAD, units });
		count(worker, units);
	} else if (choice < 22) {
		*moved = false;
		tell(worker, (struct order){ WORK_ACROSS_A_MOVE, units });
		count(worker, units);
		move(worker, cgroup);
		__atomic_store_n(moved, true, __ATOMIC_RELEASE);
		await();
		count(worker, 1);
	} else if (choice < 26) {
		move(worker, cgroup);
	} else if (choice < 29) {
		tell(worker, (struct order){ EXEC, 0 });
	} else if (choice < 34 && worker != workers) {
		end_worker(worker);
	} else if (choice < 37) {
		remake(cgroup ?: 1);
	} else if (!session->pid) {
		start_session(session, worker);
	} else if (choice > 37) {
		end_session(session, random() % 3 ? SIGINT : SIGKILL);
	}
}

static void set_up(void)
{
	int ends[2];

	for (int i = 0; i <= NR_WORKERS; i++) {
		if (pipe2(ends, O_CLOEXEC) || dup2(ends[i == NR_WORKERS], ORDERS + i) < 0)
			err(1, "cannot make a pipe");
		*(i < NR_WORKERS ? &workers[i].orders : &answers) = ends[i < NR_WORKERS];
	}
	if (dup2(memfd_create("shared", 0), SHARED) < 0 || ftruncate(SHARED, sizeof(*moved)))
		err(1, "cannot share memory");
	for (int i = 0; i < NR_CGROUPS; i++)
		mkdir(path_of(i, ""), 0755);

	if (!fork())
		execl("/proc/self/exe", "churn", "0", NULL);
	workers->pid = await();
	move(workers, 0);
}

int main(int argc, char **argv)
{
	if (argc == 3)
		set_up();
	moved = mmap(NULL, sizeof(*moved), PROT_READ | PROT_WRITE, MAP_SHARED, SHARED, 0);
	if (moved == MAP_FAILED)
		errx(2, "give a seed and a number of steps");
	if (argc == 2)
		return be_worker(atoi(argv[1]));

	srandom(atoi(argv[1]));
	for (int i = 0; i < NR_SESSIONS; i++)
		start_session(&sessions[i], workers);
	for (int steps = atoi(argv[2]); steps; steps--)
		step();

	for (int i = 0; i < NR_SESSIONS; i++) {
		if (sessions[i].pid)
			end_session(&sessions[i], SIGINT);
	}
	for (int i = 0; i < NR_WORKERS; i++) {
		if (workers[i].pid)
			end_worker(&workers[i]);
	}
	return 0;
}
