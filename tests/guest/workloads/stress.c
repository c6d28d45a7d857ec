// SPDX-License-Identifier: GPL-2.0
/*
 * Run stress.bpf.c while other threads take away all that it stands on.
 * Usage: stress SECONDS SEED [starve]
 *
 * The seed fixes what each thread does, but not how they interleave.  A step may fail,
 * as its CPU is offline or an allocation was made to, but each kind must also succeed.
 * "starve" makes allocations fail, and needs CONFIG_FAULT_INJECTION.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/membarrier.h>

#include <kselftest.h>

#include "events.h"
#include "progs.h"
#include "stress.h"
#include "stress.skel.h"

#define ALL_BRANCHES	(BRANCH(ANY) | BRANCH(KERNEL) | BRANCH(USER))

static struct stress_bpf *skel;
static atomic_bool stop;
static bool starving;
static int nr_cpus;
static __thread unsigned int seed;
static __thread int fail_nth;

static int below(int limit)
{
	return rand_r(&seed) % limit;
}

static bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool done = write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

static int open_any(int pid, bool sampling)
{
	const struct perf_event_attr kinds[] = {
		CYCLES(), INSTRUCTIONS(), BRANCHES(), BRANCHES(USER_ONLY), LBR_EVENT(ALL_BRANCHES),
		EVENT(SOFTWARE, SW_CPU_CLOCK), EVENT(SOFTWARE, SW_CONTEXT_SWITCHES),
	};
	struct perf_event_attr attr = kinds[below(ARRAY_SIZE(kinds))];

	if (sampling || !below(4))
		attr.sample_period = 2000000 + below(4000000);
	attr.pinned = !below(16);
	attr.inherit = sampling && pid > 0;
	return open_event(attr, pid, pid < 0 || attr.inherit ? below(nr_cpus) : -1, -1);
}

/* The map keeps the event, whose descriptor goes at once. */
static bool store_any(struct stress_bpf *into, int pid)
{
	bool gated = below(2), done;
	int fd = open_any(pid, gated);

	if (fd < 0)
		return false;

	done = !try_store(bpf_map__fd(gated ? into->maps.gated : into->maps.churned),
			  below(SLOTS), fd);
	if (!below(4)) {
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_RESET, 0);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	close(fd);
	return done;
}

/*
 * If the CPU that a thread is moving to goes offline, Linux leaves the thread outside its
 * affinity, and migrate_enable() may then warn.  So no move overlaps an unplug.
 */
static pthread_mutex_t move_or_unplug = PTHREAD_MUTEX_INITIALIZER;

static void try_to_move(int cpu)
{
	cpu_set_t set;

	/* To wait would stop the calls just when a CPU goes. */
	if (pthread_mutex_trylock(&move_or_unplug))
		return;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
	pthread_mutex_unlock(&move_or_unplug);
}

static bool make_calls(void)
{
	try_to_move(below(nr_cpus));
	for (int i = 0; i < 25; i++) {
		syscall(SYS_getppid);
		syscall(SYS_getpgid, 0);
	}
	return below(8) || store_any(skel, 0);
}

static bool replace_slot(void)
{
	return store_any(skel, -1);
}

static bool delete_slot(void)
{
	int fd = bpf_map__fd(below(2) ? skel->maps.gated : skel->maps.churned), slot = below(SLOTS);
	__u32 id;

	bpf_map_lookup_elem(fd, &slot, &id);
	return !bpf_map_delete_elem(fd, &slot);
}

/* Closing a file of a map removes what was stored through it. */
static bool close_a_file(void)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);
	int map = -1, fd = open_any(-1, true);
	bool done;

	if (!bpf_map_get_info_by_fd(bpf_map__fd(below(2) ? skel->maps.gated : skel->maps.churned),
				    &info, &size))
		map = bpf_map_get_fd_by_id(info.id);
	done = !try_store(map, below(SLOTS), fd);
	usleep(below(20000));
	if (fd >= 0)
		close(fd);
	if (map >= 0)
		close(map);
	return done;
}

/* The kernel sleeps between a slot's gate and its event's children. */
static bool show_the_gates(void)
{
	char path[64], text[4096] = {};
	bool done;
	int fd;

	sprintf(path, "/proc/self/fdinfo/%d", bpf_map__fd(skel->maps.gated));
	fd = open(path, O_RDONLY);
	done = read(fd, text, sizeof(text) - 1) > 0 && strstr(text, "gate_slot:");
	if (fd >= 0)
		close(fd);
	return done;
}

/* Make this thread's @nth allocation from now fail, or none.  Returns what was left. */
static int set_failure(int nth)
{
	char left[16] = {}, text[16];
	int length = sprintf(text, "%d", nth);

	if (!starving)
		return 0;
	if (pread(fail_nth, left, sizeof(left) - 1, 0) <= 0 || write(fail_nth, text, length) < 0)
		err(1, "fail-nth");
	return atoi(left);
}

/* Linux warns if it cannot allocate the trampoline for the programs that stay. */
static void detach_all(struct stress_bpf *from)
{
	int left = set_failure(0);

	stress_bpf__detach(from);
	set_failure(left);
}

/* Another set of programs and maps comes and goes, on the same probes. */
static bool load_and_unload(void)
{
	struct stress_bpf *other = stress_bpf__open_and_load();
	bool done = other && !stress_bpf__attach(other);

	for (int i = 0; other && i < 8; i++)
		store_any(other, -1);
	if (other)
		detach_all(other);
	stress_bpf__destroy(other);
	return done;
}

static bool detach_and_attach(void)
{
	bool done;

	detach_all(skel);
	done = !stress_bpf__attach(skel);
	usleep(done ? 1000000 : 0);
	return done;
}

static bool kill_a_task(void)
{
	pid_t child = fork();
	bool done;

	while (!child) {
		syscall(SYS_getppid);
		if (!below(200) && !fork())
			_exit(0);
		waitpid(-1, NULL, WNOHANG);
	}
	if (child < 0)
		return false;

	done = store_any(skel, child);
	usleep(below(100000));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return done;
}

/* What a CPU needs, and loses as it goes offline. */
static void equip_cpu(int cpu)
{
	static struct bpf_link *links[MAX_CPUS][2];
	int fd = open_event(INSTRUCTIONS(), -1, cpu, -1);

	/* This is a reset, so no program may be comparing with the old event. */
	bpf_map_delete_elem(bpf_map__fd(skel->maps.steady), &cpu);
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		err(1, "membarrier");
	for (int site = 0; site < NR_SITES; site++)
		skel->bss->tallies[cpu][site].last = (struct bpf_perf_event_value){};
	store(skel->maps.steady, cpu, fd);
	close(fd);

	/* Each link closes its event. */
	bpf_link__destroy(links[cpu][0]);
	bpf_link__destroy(links[cpu][1]);
	fd = open_event(EVENT(SOFTWARE, SW_CPU_CLOCK, .sample_period = 5000000), -1, cpu, -1);
	links[cpu][0] = attach_to_event(skel->progs.in_irq, fd);
	fd = open_event(LBR_EVENT(ALL_BRANCHES, .sample_period = 300007), -1, cpu, -1);
	links[cpu][1] = attach_to_event(skel->progs.in_nmi, fd);
}

static bool replug_a_cpu(void)
{
	int cpu = 1 + below(nr_cpus - 1);
	char path[64];
	bool done;

	sprintf(path, "/sys/devices/system/cpu/cpu%d/online", cpu);
	pthread_mutex_lock(&move_or_unplug);
	done = write_file(path, "0");
	pthread_mutex_unlock(&move_or_unplug);
	usleep(below(200000));
	if (!write_file(path, "1"))
		err(1, "%s", path);
	equip_cpu(cpu);
	return done;
}

static struct job {
	const char *name;
	bool (*step)(void);
	int pause_ms;		/* the most between two steps */
	bool may_starve;	/* of memory */
	pthread_t thread;
	unsigned int seed;
	long done;
} jobs[] = {
#define JOB(function, ...) { .name = #function, .step = function, __VA_ARGS__ }
	JOB(make_calls, .pause_ms = 5),
	JOB(make_calls, .pause_ms = 50),
	JOB(replace_slot, .pause_ms = 20, .may_starve = true),
	JOB(replace_slot, .pause_ms = 100),
	JOB(delete_slot, .pause_ms = 50, .may_starve = true),
	JOB(close_a_file, .pause_ms = 100, .may_starve = true),
	JOB(show_the_gates, .pause_ms = 100, .may_starve = true),
	JOB(load_and_unload, .pause_ms = 1000, .may_starve = true),
	JOB(detach_and_attach, .pause_ms = 1000, .may_starve = true),
	JOB(kill_a_task, .pause_ms = 300),
	JOB(replug_a_cpu, .pause_ms = 4000),
};

static atomic_long starved;

/* Take a step in which the @nth allocation, if there are so many, fails. */
static bool starve(struct job *job, int nth)
{
	bool done;

	set_failure(nth);
	done = job->step();
	starved += !set_failure(0);
	return done;
}

static void *run_job(void *arg)
{
	struct job *job = arg;

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	seed = job->seed;
	while (!stop) {
		if (starving && job->may_starve && below(2))
			job->done += starve(job, 1 + below(below(2) ? 20 : 2000));
		else
			job->done += job->step();
		usleep(1000 * below(job->pause_ms));
	}
	return NULL;
}

static void report(void)
{
	static const char * const sites[NR_SITES] = {
		"fentry", "fexit", "kprobe", "kretprobe", "sleepable", "sched_switch", "IRQ", "NMI",
	};
	const struct faults *faults = &skel->bss->faults;

	for (struct job *job = jobs; job < jobs + ARRAY_SIZE(jobs); job++)
		ksft_test_result(job->done > 0, "%s, %ld times\n", job->name, job->done);

	for (int site = 0; site < NR_SITES; site++) {
		struct tally sum = {};

		for (int cpu = 0; cpu < nr_cpus; cpu++) {
			sum.reads += skel->bss->tallies[cpu][site].reads;
			sum.snapshots += skel->bss->tallies[cpu][site].snapshots;
			sum.gates += skel->bss->tallies[cpu][site].gates;
		}
		ksft_test_result(sum.reads && sum.snapshots && sum.gates,
				 "%s: %llu reads, %llu snapshots, %llu gates\n", sites[site],
				 sum.reads, sum.snapshots, sum.gates);
	}

	if (starving)
		ksft_test_result(starved, "%ld allocations were made to fail\n", (long)starved);
	ksft_test_result(!faults->count_fell && !faults->time_fell,
			 "%llu counts fell, %llu times were amiss\n", faults->count_fell,
			 faults->time_fell);
	ksft_test_result(!faults->odd_read && !faults->odd_snapshot && !faults->odd_gate,
			 "odd results: %llu reads, %llu snapshots, %llu gates\n", faults->odd_read,
			 faults->odd_snapshot, faults->odd_gate);
}

int main(int argc, char **argv)
{
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	starving = argc == 4 && !strcmp(argv[3], "starve");
	if (argc != 3 + starving || nr_cpus < 2 || nr_cpus > MAX_CPUS)
		errx(2, "give the seconds and a seed, on 2 to %d CPUs", MAX_CPUS);

	ksft_set_plan(ARRAY_SIZE(jobs) + NR_SITES + 2 + starving);
	skel = LOAD(stress);
	libbpf_set_print(NULL);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		equip_cpu(cpu);

	seed = atoi(argv[2]);
	for (struct job *job = jobs; job < jobs + ARRAY_SIZE(jobs); job++) {
		job->seed = rand_r(&seed);
		pthread_create(&job->thread, NULL, run_job, job);
	}
	sleep(atoi(argv[1]));
	stop = true;
	for (struct job *job = jobs; job < jobs + ARRAY_SIZE(jobs); job++)
		pthread_join(job->thread, NULL);

	report();
	ksft_finished();
}
