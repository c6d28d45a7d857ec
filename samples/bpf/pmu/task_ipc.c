// SPDX-License-Identifier: GPL-2.0
/* Run three unlike children, or a command, and print the IPC of the busiest processes. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample.h"
#include "task_ipc.h"
#include "task_ipc.skel.h"

#define ROWS	8

static const char help[] =
	"Usage: pmu_task_ipc [-- COMMAND...]\n"
	"Print instructions per cycle for each process, read at context switches.\n";

/* Keeps the compiler from working a loop out for itself. */
static inline unsigned long opaque(unsigned long x)
{
	asm volatile("" : "+r" (x));
	return x;
}

static void arithmetic(void)
{
	unsigned long x = 1;

#pragma GCC unroll 16
	for (int i = 0; i < 4000000; i++)
		x = opaque(x * 3 + 1);
}

static void tight_loop(void)
{
	for (unsigned long i = 0; i < 3000000; i++)
		i = opaque(i);
}

static void system_calls(void)
{
	for (int i = 0; i < 20000; i++)
		getppid();
}

static void spawn(const char *name, void (*work)(void))
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "cannot start %s", name);
	if (!pid) {
		prctl(PR_SET_NAME, name);
		work();
		_exit(0);
	}
}

static int by_cycles(const void *a, const void *b)
{
	__u64 x = ((const struct process *)a)->counts.cycles;
	__u64 y = ((const struct process *)b)->counts.cycles;

	return (x < y) - (x > y);
}

static int fetch_processes(struct bpf_map *map, struct process *list)
{
	__u32 pid, *prev = NULL;
	int n = 0;

	while (n < MAX_PROCESSES &&
	       !bpf_map__get_next_key(map, prev, &pid, sizeof(pid))) {
		if (!bpf_map__lookup_elem(map, &pid, sizeof(pid), &list[n],
					  sizeof(*list), 0) && list[n].counts.cycles)
			n++;
		prev = &pid;
	}
	qsort(list, n, sizeof(*list), by_cycles);
	return n;
}

static void print_process(struct process *p)
{
	/* A task can call itself anything. */
	for (char *c = p->comm; *c; c++) {
		if (!isprint((unsigned char)*c))
			*c = '?';
	}
	printf("%7u  %-16s%14llu%14llu%7.2f\n", p->pid, p->comm, p->counts.cycles,
	       p->counts.instructions,
	       (double)p->counts.instructions / p->counts.cycles);
}

int main(int argc, char **argv)
{
	char **command = split_command(&argc, argv, help);
	static struct process list[MAX_PROCESSES];
	int *cycles, *instructions, n;
	struct task_ipc_bpf *skel;

	if (argc > 1)
		usage(help, argv[1]);

	cycles = open_cpu_events("cycles", HARDWARE_EVENT(CPU_CYCLES));
	instructions = open_cpu_events("instructions", HARDWARE_EVENT(INSTRUCTIONS));
	skel = task_ipc_bpf__open_and_load();
	check_loaded(skel);
	store_cpu_events(skel->maps.cycles, cycles);
	store_cpu_events(skel->maps.instructions, instructions);
	if (task_ipc_bpf__attach(skel))
		err(1, "cannot attach to the sched_switch tracepoint");

	if (command) {
		run_child(start_child(command, NULL));
	} else {
		spawn("arithmetic", arithmetic);
		spawn("tight-loop", tight_loop);
		spawn("system-calls", system_calls);
	}
	while (wait(NULL) > 0)
		;
	/* A child is reaped before it has switched away for the last time. */
	usleep(50000);
	task_ipc_bpf__detach(skel);

	check_reads(skel->bss->error);
	n = fetch_processes(skel->maps.processes, list);
	if (!n)
		errx(1, "the counters opened but did not count\n"
			"In a virtual machine, check that the host's PMU works.");

	printf("%7s  %-16s%14s%14s%7s\n", "PID", "COMM", "CYCLES", "INSTRUCTIONS", "IPC");
	for (int i = 0; i < n && i < ROWS; i++)
		print_process(&list[i]);
	if (n > ROWS)
		printf("and %d more\n", n - ROWS);
	if (skel->bss->lost_turns)
		warnx("%llu turns were not counted: there were over %d processes",
		      skel->bss->lost_turns, MAX_PROCESSES);

	task_ipc_bpf__destroy(skel);
	free(instructions);
	free(cycles);
	return 0;
}
