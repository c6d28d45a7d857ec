#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# The series on arm64, in Debian's QEMU: the generic read path, gates and sharing.
# shellcheck disable=SC2016 # the guest expands its own commands
export ARCH=arm64
. "$(dirname "$0")/../lib/stat.sh"
# First, as lib/gate.sh compiles against the root file system that this makes.
make -C "$TOP" ARCH=arm64 guest CMD=true
# shellcheck source=../lib/gate.sh
. "$TOP/tests/lib/gate.sh"

# This PMU is late with overflows, except for its cycle counter's.  A cycle is an instruction.
EVENT=${EVENT/instructions/cycles}

# The host's perf reads the recordings.
ARCH=x86_64 "$TOP/scripts/build/perf.sh"

test_make_run() {
	expect 0 make -C "$TOP" ARCH=arm64 run
	same "$(grep -cE '^ +[01]  [1-9][0-9]{5,}$' <<<"$out")" 2
	has "$out" '^vfs_write: 1000 calls, the probes'
	has "$out" '^cache-misses +<not supported>$'
	has "$out" ' tight-loop +[1-9]'
	has "$out" '^1000 samples inside write'
	has "$out" '^ksys_write: 1000 calls$'
}

test_a_raw_event_with_and_without_icount() {
	local accel

	for accel in icount tcg; do
		ACCEL=$accel expect 0 guest 'pmu_write_cycles r11'
		same "$(grep -cE '^ +[01]  [1-9][0-9]{5,}$' <<<"$out")" 2
	done
}

test_branch_records_are_said_to_be_lacking() {
	expect 1 guest '! pmu_why_errno && ! bpfpmu why vfs_read -- true && bpfpmu check'
	has "$err" 'This CPU records no branches'
	has "$err" 'why follows only the code of x86-64'
	same "$(grep ^MISSING <<<"$out")" "MISSING branch records, for why"
	# This kernel has both.
	lacks "$out" 'patches to the kernel|debug file'
}

# The function has no branch that is taken, and each call is its task's first.
test_func_takes_its_probes_out() {
	local length

	length=$(aarch64-linux-gnu-objdump -d --disassemble=__arm64_sys_umask \
		"$(kernel_dir arm64)/vmlinux" | grep -c '^ffff[0-9a-f]*:')
	SMP=1 guest 'bpfpmu func --json -o umask.json -e instructions __arm64_sys_umask -- \
		sharing brief 20'
	holds umask.json ".[0] | .calls == 20 and (.events.instructions.min | near($length; 2))"
}

test_user_functions() {
	local sources=$TOP/tests/guest/workloads/user name length

	for name in flow names; do
		$GUEST_CC -O2 -g -fno-builtin -D_GNU_SOURCE "$sources/$name.c" -o $name
	done
	length=$(aarch64-linux-gnu-objdump -d --disassemble=caller_of flow | grep -c '^ *[0-9a-f]*:')
	SMP=1 guest 'cp /lib/aarch64-linux-gnu/libc.so.6 /run
		run="./flow jumps fibers others && ./names copies"
		sh -c "$run" >plain
		bpfpmu func --json -o user.json -e instructions:u "./flow:*" ./names:split \
			/run/libc.so.6:{memcpy,strlen,pthread_spin_lock} -- \
			sh -c "$run && LD_LIBRARY_PATH=/run ./names libc 100" >traced'

	cmp plain traced
	holds user.json 'map({ (.function | sub(".*:"; "")): .calls }) | add |
		[.req_parse, .step, .chooses, .forwards, .split, .memcpy, .strlen,
		.pthread_spin_lock] == [100, 10, 7, 8, 15, 100, 100, 100]'
	holds user.json "f(\"./flow:caller_of\").events.\"instructions:u\".min == $length"
}

test_sessions_share_a_counter() {
	in_guest 'start_target 200000000
		event=(-e instructions:u -p $target)
		start_sessions 4 crowd bpfpmu stat --json "${event[@]}"
		start_sessions 1 perf perf stat --bpf-counters -x, "${event[@]}"
		run_target; end_sessions'

	cat crowd.? >crowd
	holds crowd 'length == 4 and all(.events[] | .percent_counted == 100 and
		(.total / 2e8 | near(1; 0.01)))'
	has "$(<perf.4)" '^20[01][0-9]{6},,instructions:u'
	same "$(cat crowd.?.err | grep -c '1 shared event')" 4
}

# Each CPU is charged with the instructions of all, so these have only one.
SMP=1 check "distant regions get their share, and park" distant_regions
SMP=1 check "a region follows its task and its family" test_a_region_follows_its_task_and_its_family
unset -f test_a_region_follows_its_task_and_its_family
check_all

# The tests that are left out need two CPUs to run at once, an exact number of samples,
# or samples from a general counter.
BPF_PMU_EXACT=0 TIMEOUT=900 kselftests "export BPF_PMU_BY_CYCLES=1" \
	"map_test -T close_races_with_store" {read,short,snapshot,gate}_test \
	"batch_test -T from_nmis_that_split_a_fold" \
	"park_test -t with_a_frequency -t while_throttled -t close_regions_get_their_share"
