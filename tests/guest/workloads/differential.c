// SPDX-License-Identifier: GPL-2.0
/*
 * Print the results of random map operations and helper calls, to compare two kernels.
 * Usage: differential STEPS SEED
 *
 * Without root it loads no program, but prints whether it could.
 */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kselftest.h>

#include "differential.skel.h"
#include "events.h"
#include "progs.h"

#define SLOTS	4
#define EVENTS	8

static struct differential_bpf *skel;
static unsigned int seed;
static int events[EVENTS], umask_id;
/* The program's own map, the inner one, and another file of each. */
static int maps[4] = { -1, -1, -1, -1 };

static int below(int limit)
{
	return rand_r(&seed) % limit;
}

static __u32 any_slot(void)
{
	return below(12) ? below(SLOTS) : below(2) ? SLOTS : -1;
}

static void replace(int *fd, int new)
{
	if (*fd >= 0)
		close(*fd);
	*fd = new;
}

/* No counter is pinned, as a closed event gives up its own at no fixed time. */
static void open_an_event(void)
{
	const struct perf_event_attr kinds[] = {
		{ .type = PERF_TYPE_TRACEPOINT, .config = umask_id },
		EVENT(SOFTWARE, SW_BPF_OUTPUT, .sample_type = PERF_SAMPLE_RAW, .sample_period = 1),
		EVENT(SOFTWARE, SW_DUMMY), EVENT(SOFTWARE, SW_CPU_CLOCK), INSTRUCTIONS(),
	};
	struct perf_event_attr attr = kinds[below(3) ? below(ARRAY_SIZE(kinds)) : 0];
	int where = below(5), fd;

	attr.exclude_kernel = attr.type != PERF_TYPE_TRACEPOINT;
	attr.pinned = !below(3) && attr.type != PERF_TYPE_HARDWARE;
	attr.disabled = !below(4);
	attr.inherit = !below(10);
	fd = open_event(attr, where < 2 ? -1 : where < 4 ? 0 : getppid(), where < 2 ? where : -1,
			-1);
	printf("open %d\n", fd < 0 ? fd : 0);
	replace(&events[below(EVENTS)], fd);
}

static void control_an_event(void)
{
	static const int requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
	};
	int fd = events[below(EVENTS)];

	ioctl(fd, requests[below(ARRAY_SIZE(requests))], 0);
}

static void update_slot(void)
{
	int map = maps[below(4)], fd = below(12) ? events[below(EVENTS)] : below(2) - 1;
	__u32 slot = any_slot();

	printf("update %d\n", bpf_map_update_elem(map, &slot, &fd, below(12) ? 0 : below(8)));
}

static void delete_slot(void)
{
	__u32 slot = any_slot();

	printf("delete %d\n", bpf_map_delete_elem(maps[below(4)], &slot));
}

static void look(void)
{
	__u32 slot = any_slot(), next = 0, value;
	int map = maps[below(2)], ret = bpf_map_get_next_key(map, below(4) ? &slot : NULL, &next);

	printf("next %d %u\nlookup %d\n", ret, next, bpf_map_lookup_elem(map, &slot, &value));
}

static void reopen_a_file(void)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);
	int i = below(2);

	bpf_map_get_info_by_fd(maps[i], &info, &size);
	replace(&maps[2 + i], bpf_map_get_fd_by_id(info.id));
}

/* Only the flags that stock has: those of the series are far above. */
static void create_a_map(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = below(2) << below(19));
	int key = below(8) ? 4 : 4 * below(3), value = below(8) ? 4 : 4 * below(3), zero = 0;
	int fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, key, value,
				below(8) ? SLOTS : below(SLOTS), &opts);

	printf("create %#x %d\n", opts.map_flags, fd < 0 ? fd : 0);
	if (fd < 0)
		return;

	if (skel)
		printf("nest %d\n",
		       bpf_map_update_elem(bpf_map__fd(skel->maps.outer), &zero, &fd, BPF_ANY));
	replace(&maps[skel ? 1 : below(2)], fd);
	if (!below(8))
		printf("freeze %d\n", bpf_map_freeze(fd));
}

/* The system call's count is the same on any kernel; a clock's or a counter's is not. */
static long rough(long count)
{
	return count > 1000 ? 1000 : count;
}

static void call_helper(void)
{
	static const __u64 odd_flags[] = { BPF_F_CURRENT_CPU, 1ULL << 32, 1ULL << 63 | 1 };
	__u64 args[3];
	struct bpf_test_run_opts opts = {
		.sz = sizeof(opts), .ctx_in = args, .ctx_size_in = sizeof(args),
	};
	struct bpf_perf_event_value *value;

	if (!skel)
		return;

	args[0] = below(6);
	args[1] = below(4) ? any_slot() : odd_flags[below(ARRAY_SIZE(odd_flags))];
	args[2] = below(2);
	value = &skel->bss->value;
	*value = (struct bpf_perf_event_value){ 7, 7, 7 };
	if (bpf_prog_test_run_opts(bpf_program__fd(skel->progs.call), &opts))
		err(1, "BPF_PROG_TEST_RUN");

	printf("call%llu %ld %ld", args[0], rough(skel->bss->result), rough(value->counter));
	if (skel->bss->result < 0)
		printf(" %llu %llu", value->enabled, value->running);
	printf("\n");
}

/* Long enough for every counter that is on to pass rough()'s limit. */
static void work(void)
{
	int cpu = below(2);

	for (int i = 0; i < 2; i++) {
		move_to_cpu(cpu ^= 1);
		for (int round = 0; round < 2000; round++)
			asm volatile("");
	}
}

static void make_the_call(void)
{
	umask(022);
}

static void try_programs(void)
{
	static const enum bpf_func_id helpers[] = {
		BPF_FUNC_perf_event_read, BPF_FUNC_perf_event_read_value,
		BPF_FUNC_get_branch_snapshot,
	};

	for (int type = BPF_PROG_TYPE_SOCKET_FILTER; type <= BPF_PROG_TYPE_NETFILTER; type++) {
		if (libbpf_probe_bpf_prog_type(type, NULL) <= 0)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
			printf("helper %d %d %d\n", type, helpers[i],
			       libbpf_probe_bpf_helper(type, helpers[i], NULL));
	}
}

int main(int argc, char **argv)
{
	static void (*const steps[])(void) = {
		call_helper, call_helper, call_helper, call_helper, call_helper, call_helper,
		call_helper, call_helper, update_slot, update_slot, update_slot, update_slot,
		make_the_call, make_the_call, make_the_call, open_an_event, control_an_event,
		delete_slot, look, reopen_a_file, create_a_map,
	};

	if (argc != 3 || !getenv("UMASK_ID"))
		errx(2, "give the steps and a seed, and the id of sys_enter_umask in UMASK_ID");

	umask_id = atoi(getenv("UMASK_ID"));
	seed = atoi(argv[2]);
	memset(events, -1, sizeof(events));
	try_programs();
	if (!geteuid()) {
		skel = LOAD(differential);
		maps[0] = bpf_map__fd(skel->maps.named);
	}

	for (int i = atoi(argv[1]); i > 0; i--) {
		steps[below(ARRAY_SIZE(steps))]();
		work();
	}
	return 0;
}
