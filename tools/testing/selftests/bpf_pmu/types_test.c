// SPDX-License-Identifier: GPL-2.0
/* Which programs can read counters and open gates; and that libbpf's header is the kernel's. */
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <linux/capability.h>

#include <kselftest_harness.h>

#include "events.h"
#include "progs.h"

#define DEFINITIONS {								\
	BPF_F_SAMPLE_GATE, BPF_F_GATE_PARK, BPF_F_WHOLE_MAP, BPF_PERF_EVENT_BATCH_MAX,	\
	BPF_F_NO_PREEMPT, sizeof(struct bpf_perf_event_reading),		\
	offsetof(struct bpf_perf_event_reading, err), BPF_F_BRANCH_AT_PROBE,	\
}

static const __u64 of_the_kernel[] = DEFINITIONS;

#undef BPF_F_BRANCH_AT_PROBE
#undef BPF_F_NO_PREEMPT
#include <bpf/bpf_pmu.h>

#include "types.h"
#include "types.skel.h"

TEST(the_header_is_the_kernels)
{
	const __u64 of_libbpf[] = DEFINITIONS;

	for (size_t i = 0; i < ARRAY_SIZE(of_libbpf); i++)
		EXPECT_EQ(of_libbpf[i], of_the_kernel[i]);
}

static void probed(void)
{
	asm volatile("");
}

static void call_probed(struct bpf_program *prog)
{
	void (*function)(void) = probed;

	/* Or it would be inlined. */
	asm volatile("" : "+r" (function));
	attach(prog);
	function();
}

static void make_system_call(struct bpf_program *prog)
{
	attach(prog);
	getpgid(0);
}

static void run_on_packet(struct bpf_program *prog)
{
	char packet[64] = {};

	LIBBPF_OPTS(bpf_test_run_opts, opts, .data_in = packet, .data_size_in = sizeof(packet));

	bpf_prog_test_run_opts(bpf_program__fd(prog), &opts);
}

FIXTURE(type) {
};

FIXTURE_VARIANT(type) {
	const char *program;
	void (*trigger)(struct bpf_program *prog);
};

FIXTURE_VARIANT_ADD(type, xdp) { "in_xdp", run_on_packet };
FIXTURE_VARIANT_ADD(type, tc) { "in_tc", run_on_packet };
FIXTURE_VARIANT_ADD(type, socket_filter) { "in_socket", run_on_packet };
FIXTURE_VARIANT_ADD(type, syscall) { "in_syscall", run };
FIXTURE_VARIANT_ADD(type, sleepable_fentry) { "in_fentry", make_system_call };
FIXTURE_VARIANT_ADD(type, sleepable_uprobe) { "in_uprobe", call_probed };

FIXTURE_SETUP(type)
{
}

FIXTURE_TEARDOWN(type)
{
}

TEST_F(type, reads_and_gates)
{
	struct types_bpf *skel = LOAD(types, variant->program);
	const struct outcome *outcome = &skel->bss->outcome;
	int fd = open_own(CYCLES(.pinned = 1));
	__u64 before;

	store(skel->maps.counters, 0, fd);
	store(skel->maps.gated, 0, open_own(CYCLES(.sample_period = 1000003, .disabled = 1)));
	before = read_event(fd).counter;
	variant->trigger(find_program(skel->obj, variant->program));

	EXPECT_GT(outcome->count, (__s64)before);
	EXPECT_GT(outcome->value.counter, (__u64)outcome->count);
	EXPECT_GT(outcome->reading.value.counter, outcome->value.counter);
	EXPECT_GT(read_event(fd).counter, outcome->reading.value.counter);
	EXPECT_EQ(outcome->gate, 2);
}

static bool is_refused(const char *kfunc)
{
	return strstr(verdict_on_kfunc(BPF_PROG_TYPE_XDP, kfunc), "not allowed");
}

TEST(the_kfuncs_need_cap_perfmon)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3];

	EXPECT_FALSE(is_refused("bpf_perf_event_read_batch"));
	EXPECT_FALSE(is_refused("bpf_perf_event_sample_enable"));

	ASSERT_EQ(syscall(SYS_capget, &header, caps), 0);
	caps[CAP_TO_INDEX(CAP_PERFMON)].effective &= ~CAP_TO_MASK(CAP_PERFMON);
	caps[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	ASSERT_EQ(syscall(SYS_capset, &header, caps), 0);

	EXPECT_TRUE(is_refused("bpf_perf_event_read_batch"));
	EXPECT_TRUE(is_refused("bpf_perf_event_sample_enable"));
}

int main(int argc, char **argv)
{
	need_pmu();
	return test_harness_run(argc, argv);
}
