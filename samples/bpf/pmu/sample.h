/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the samples' loaders share.  These functions do not fail: they say what
 * is wrong and what to do, and exit.  Exiting also detaches every program.
 */
#ifndef PMU_SAMPLE_H
#define PMU_SAMPLE_H

#include <err.h>
#include <stdbool.h>
#include <stdnoreturn.h>
#include <linux/perf_event.h>
#include <bpf/libbpf.h>

/* The attributes of a generic hardware event, such as CPU_CYCLES. */
#define HARDWARE_EVENT(name) ((struct perf_event_attr) {		\
	.size	= sizeof(struct perf_event_attr),			\
	.type	= PERF_TYPE_HARDWARE,					\
	.config	= PERF_COUNT_HW_##name,					\
})

/* Print @text for -h or --help.  Anything else has led here by mistake. */
noreturn void usage(const char *text, const char *arg);

/* Does the PMU have this event, and may this user open it? */
bool has_event(struct perf_event_attr attr);

/*
 * Open an event that follows the thread @tid, or for 0 this one.  On a hybrid CPU,
 * this and has_event() keep both threads to the kind of core that this one is on.
 */
int open_task_event(const char *name, struct perf_event_attr attr, int tid, int group);

/*
 * Open an event on each possible CPU.  Returns an array of descriptors, with
 * -1 for a CPU that is offline.
 */
int *open_cpu_events(const char *name, struct perf_event_attr attr);

void store_event(struct bpf_map *map, unsigned int slot, int fd);
void store_cpu_events(struct bpf_map *map, const int *fds);

/* Check what a skeleton's __open_and_load() returned. */
void check_loaded(const void *skel);

/* Check the last error that the BPF program got from a counter. */
void check_reads(long error);

/* Move this thread to @cpu.  Returns false if it may not run there. */
bool move_to_cpu(int cpu);

/* Cut the arguments short at "--".  Returns the command after that, or NULL. */
char **split_command(int *argc, char **argv, const char *help);

/*
 * Start a child that waits for run_child(), and then runs @command; or @work, if
 * that is NULL.  Returns its pid.
 */
int start_child(char **command, void (*work)(void));
void run_child(int pid);

/* Make @count write(2) calls that go nowhere. */
void write_to_null(int count);

#endif /* PMU_SAMPLE_H */
