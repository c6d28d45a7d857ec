#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The quickest of Linux's own tests of the map and the helpers.  linux-tests.sh has all.
. "$(dirname "$0")/../lib/conformance.sh"

tests=(get_branch_snapshot pe_preserve_elems perf_buffer)

# The timer goes by instructions, or else it would tick while the emulator translates the
# code after get_branch_snapshot's loop, and the interrupt's branches would fill the LBR.
passes() {
	ACCEL=icount expect 0 guest "./test_progs -a $1 2>&1"
	has "$out" '^Summary: 1/0 PASSED, 0 SKIPPED, 0(/0)? FAILED$'
}

with_mitigations() {
	APPEND=$1 passes get_branch_snapshot
}

with_pmu() {
	PMU=$1 passes get_branch_snapshot
}

check "test_progs builds" build_test_progs "${tests[@]}"
check "bpf_testmod builds" build_testmod release
for test in "${tests[@]}"; do
	check "$test" passes "$test"
done
full || exit 0
check "get_branch_snapshot, mitigations=off" with_mitigations mitigations=off
check "get_branch_snapshot, with return thunks" with_mitigations retbleed=stuff
check "get_branch_snapshot, architectural LBR" with_pmu arch
