#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# The series and the tools on PREEMPT_RT, where lockdep reports any lock that sleeps.
# shellcheck disable=SC2016 # the guest and jq expand their own
. "$(dirname "$0")/../lib/why.sh"
# shellcheck source=../lib/gate.sh
. "$TOP/tests/lib/gate.sh"

# It wants no probe to be missed, which takes BPF_F_NO_PREEMPT.
unset -f test_a_region_follows_its_task_and_its_family

use_kernel rt
"$TOP/scripts/build/kernel.sh" >/dev/null
build_module rt

test_check_names_what_the_kernel_lacks() {
	expect 0 guest 'uname -v; bpfpmu check'
	has "$out" PREEMPT_RT
	has "$out" 'Use a kernel without PREEMPT_RT'
	has "$out" 'x86-64 kernel without PREEMPT_RT'
}

test_the_samples_run() {
	expect 0 guest 'set -e; pmu_write_cycles; pmu_func_cost; pmu_task_ipc; pmu_write_profile'
	has "$out" '^vfs_write: 1000 calls'
	has "$out" '^1000 samples inside write\(2\)'
}

test_func_why_and_stat_count_each_call() {
	with_module "bpfpmu func --json -o func.json subject_{outer,leaf} -- bash -c 'scenario outer 20'
		bpfpmu func --json -o user.json -e instructions:u ./subject:user_leaf -- ./subject known 10
		bpfpmu why --json -o why.json subject_check -- $EXITS
		bpfpmu stat --json -o stat.json -e $UMASK,instructions -- ./subject umasks 100"

	holds func.json 'f("subject_outer").calls == 20 and f("subject_leaf").calls == 40'
	holds user.json '.[0] | .calls == 20 and n("instructions:u") == 2000'
	holds why.json 'map(.count) | add == 12'
	holds stat.json '.[0] | n($umask) == 100 and n("instructions") > 1000'
}

test_a_parked_event_restarts_for_its_region() {
	guest "$(record parked "$EVENT $DRAW --gate-park -a -- ./regions migrate")"
	outcome parked 100 0 1 0
}

check_all

# hold_test and preempt_test are of what this kernel leaves out.
[[ ! selftests =~ ${TESTS:-} ]] ||
	TIMEOUT=1800 kselftests {map,read,short,batch,driver,snapshot,snapshot_recorder,gate,park}_test
