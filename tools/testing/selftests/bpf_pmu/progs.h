/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loading and running BPF programs, for the tests.  Each test is a process of
 * its own, so these exit on failure, and nothing needs to be closed.
 */
#ifndef BPF_PMU_PROGS_H
#define BPF_PMU_PROGS_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

/*
 * Open and load the skeleton @name.  Of its programs in "?" sections, load only
 * those whose names follow.
 */
#define LOAD(name, ...) ({							\
	struct name##_bpf *__skel = name##_bpf__open();				\
										\
	load_programs(__skel ? __skel->skeleton : NULL,				\
		      (const char *[]){ NULL, ##__VA_ARGS__, NULL } + 1);	\
	__skel;									\
})

void load_programs(struct bpf_object_skeleton *skel, const char **optional);

struct bpf_program *find_program(struct bpf_object *obj, const char *name);

/* Attach a program where its section says. */
struct bpf_link *attach(struct bpf_program *prog);

/* Run a perf_event program in each overflow of the event @fd. */
struct bpf_link *attach_to_event(struct bpf_program *prog, int fd);

/* Run a raw tracepoint program once, in this task. */
void run(struct bpf_program *prog);

/* Does the kernel have a function, such as a kfunc, or an attach type of this name? */
bool kernel_has(const char *function);
bool kernel_has_attach_type(const char *name);

/* What loading a program of @type that calls @kfunc writes to the verifier's log. */
const char *verdict_on_kfunc(enum bpf_prog_type type, const char *kfunc);

/* Store the event @fd in @slot.  Returns 0 or -errno. */
int try_store(int map, __u32 slot, int fd);
void store(struct bpf_map *map, __u32 slot, int fd);

#endif /* BPF_PMU_PROGS_H */
