// SPDX-License-Identifier: GPL-2.0
/* What the samples' loaders share.  See sample.h. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample.h"

#define PMUS	"/sys/bus/event_source/devices/"

void usage(const char *text, const char *arg)
{
	if (!strcmp(arg, "-h") || !strcmp(arg, "--help")) {
		fputs(text, stdout);
		exit(0);
	}
	warnx("cannot make sense of '%s'", arg);
	fputs(text, stderr);
	exit(2);
}

/* Read a list of CPUs from sysfs, such as "0-3,8".  Returns false if there is no such file. */
static bool read_cpus(const char *path, cpu_set_t *cpus)
{
	FILE *file = fopen(path, "r");
	int first, last, found;

	CPU_ZERO(cpus);
	if (!file)
		return false;
	while ((found = fscanf(file, "%d-%d", &first, &last)) > 0) {
		for (int cpu = first; cpu <= (found == 2 ? last : first); cpu++)
			CPU_SET(cpu, cpus);
		fgetc(file);
	}
	fclose(file);
	return true;
}

/* A hybrid CPU has a PMU for each kind of core. */
struct core_pmu {
	char name[32];
	__u32 type;
	cpu_set_t cpus;
};

/* Returns false if all cores have the same PMU, or if @cpu is offline. */
static bool find_core_pmu(int cpu, struct core_pmu *pmu)
{
	bool found = false;
	char path[128];
	glob_t lists;
	FILE *file;

	if (glob(PMUS "*/cpus", 0, NULL, &lists))
		return false;
	for (size_t i = 0; lists.gl_pathc > 1 && i < lists.gl_pathc && !found; i++) {
		found = read_cpus(lists.gl_pathv[i], &pmu->cpus) && CPU_ISSET(cpu, &pmu->cpus) &&
			sscanf(lists.gl_pathv[i], PMUS "%31[^/]", pmu->name) == 1;
	}
	globfree(&lists);
	if (!found)
		return false;

	snprintf(path, sizeof(path), PMUS "%s/type", pmu->name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%u", &pmu->type) != 1)
		errx(1, "cannot read %s", path);
	fclose(file);
	return true;
}

/* Unless it names a PMU, a task's event or a raw one is for the big cores alone. */
static void name_pmu(struct perf_event_attr *attr, const struct core_pmu *pmu)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = pmu->type;
	else if (attr->type == PERF_TYPE_HARDWARE)
		attr->config |= (__u64)pmu->type << PERF_PMU_TYPE_SHIFT;
}

/*
 * An event stands still while its thread is on another kind of core.  So keep the thread to
 * the kind that it is on, and return that kind's PMU; or NULL if there is only one.
 */
static const struct core_pmu *keep_to_one_pmu(void)
{
	static struct core_pmu pmu;
	cpu_set_t allowed;

	if (pmu.type)
		return &pmu;
	if (!find_core_pmu(sched_getcpu(), &pmu))
		return NULL;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot read this thread's CPUs");
	CPU_AND(&allowed, &allowed, &pmu.cpus);
	if (sched_setaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot keep to the CPUs of %s", pmu.name);
	warnx("this CPU is hybrid; keeping to the cores of %s", pmu.name);
	return &pmu;
}

/* On @cpu, or for -1 in the thread @tid. */
static int open_event(struct perf_event_attr attr, int tid, int cpu, int group)
{
	const struct core_pmu *own = cpu < 0 ? keep_to_one_pmu() : NULL;
	struct core_pmu pmu;

	if (own && tid && sched_setaffinity(tid, sizeof(own->cpus), &own->cpus))
		err(1, "cannot keep to the CPUs of %s", own->name);
	if (own)
		name_pmu(&attr, own);
	else if (cpu >= 0 && find_core_pmu(cpu, &pmu))
		name_pmu(&attr, &pmu);

	return syscall(SYS_perf_event_open, &attr, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

bool has_event(struct perf_event_attr attr)
{
	int fd = open_event(attr, 0, -1, -1);

	return fd >= 0 && !close(fd);
}

static const char *open_remedy(const struct perf_event_attr *attr, int error)
{
	if (error == EACCES || error == EPERM)
		return "Run this as root.";
	if (access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		return "Use a kernel with CONFIG_PERF_EVENTS.";

	/* Every PMU has that one. */
	if (!has_event(HARDWARE_EVENT(CPU_CYCLES)))
		return "The kernel found no PMU, as is usual in a virtual machine.\n"
		       "Give the machine one (QEMU: -cpu ...,pmu=on), or run on hardware.";

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "This CPU records no branches, or not under this kernel.  It takes\n"
		       "Intel's LBR, or AMD's LbrExtV2 with Linux 6.10 or later.";

	return "This PMU does not have that event.  See \"perf list\" for those it has.";
}

static noreturn void open_failed(const char *name,
				 const struct perf_event_attr *attr)
{
	int error = errno;

	errx(1, "cannot open %s: %s\n%s", name, strerror(error),
	     open_remedy(attr, error));
}

int open_task_event(const char *name, struct perf_event_attr attr, int tid, int group)
{
	int fd = open_event(attr, tid, -1, group);

	if (fd < 0)
		open_failed(name, &attr);
	return fd;
}

int *open_cpu_events(const char *name, struct perf_event_attr attr)
{
	int cpus = libbpf_num_possible_cpus();
	cpu_set_t online;
	int *fds;

	if (cpus < 0 || !read_cpus("/sys/devices/system/cpu/online", &online))
		errx(1, "cannot count the CPUs: %s\nMount /sys.", strerror(errno));
	fds = calloc(cpus, sizeof(*fds));
	if (!fds)
		err(1, "cannot open %s", name);

	/* A difference means nothing if the counter was lent out in between. */
	attr.pinned = 1;

	for (int cpu = 0; cpu < cpus; cpu++) {
		fds[cpu] = open_event(attr, -1, cpu, -1);
		if (fds[cpu] < 0 && CPU_ISSET(cpu, &online))
			open_failed(name, &attr);
	}
	return fds;
}

void store_event(struct bpf_map *map, unsigned int slot, int fd)
{
	if (bpf_map__update_elem(map, &slot, sizeof(slot), &fd, sizeof(fd), 0))
		err(1, "cannot store an event in slot %u of %s", slot,
		    bpf_map__name(map));
}

/* libbpf gives a perf event array of no stated size one slot per CPU. */
void store_cpu_events(struct bpf_map *map, const int *fds)
{
	for (unsigned int cpu = 0; cpu < bpf_map__max_entries(map); cpu++) {
		if (fds[cpu] >= 0)
			store_event(map, cpu, fds[cpu]);
	}
}

void check_loaded(const void *skel)
{
	if (!skel)
		errx(1, "cannot load the BPF program: %s\n%s", strerror(errno),
		     geteuid() ? "Run this as root." :
		     "It needs a kernel with BPF_EVENTS, KPROBES and DEBUG_INFO_BTF.");
}

void check_reads(long error)
{
	if (error == -EBUSY)
		errx(1, "not counted: other pinned events hold all the counters\n"
			"Stop whatever else is using the PMU.");
	if (error)
		errx(1, "BPF could not read a counter: %s", strerror(-error));
}

bool move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

char **split_command(int *argc, char **argv, const char *help)
{
	for (int i = 1; i < *argc; i++) {
		if (strcmp(argv[i], "--"))
			continue;
		if (i + 1 == *argc)
			usage(help, argv[i]);
		*argc = i;
		return argv + i + 1;
	}
	return NULL;
}

int start_child(char **command, void (*work)(void))
{
	int pid = fork();

	if (pid < 0)
		err(1, "cannot start a child");
	if (pid) {
		waitpid(pid, NULL, WUNTRACED);
		return pid;
	}

	/* If the sample fails first, nobody would wake it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	raise(SIGSTOP);
	if (!command) {
		work();
		_exit(0);
	}
	execvp(command[0], command);
	err(127, "cannot run %s", command[0]);
}

void run_child(int pid)
{
	int status;

	kill(pid, SIGCONT);
	waitpid(pid, &status, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
		exit(127);
	if (status)
		warnx("the command has failed, or was killed");
}

void write_to_null(int count)
{
	int fd = open("/dev/null", O_WRONLY);

	if (fd < 0)
		err(1, "cannot open /dev/null");
	while (count--) {
		if (write(fd, "x", 1) != 1)
			err(1, "cannot write to /dev/null");
	}
	close(fd);
}
