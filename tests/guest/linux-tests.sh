#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# Linux's own tests of all that the series touches, unmodified, on stock and on ours.
# Nothing that passes on stock may fail on ours.  The table is build/tests/linux-tests/table.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/conformance.sh"

KERNEL=stock "$TOP/scripts/build/kernel.sh" >/dev/null
unpatched=$("$TOP/scripts/build/perf.sh" base)

prog_tests=(pe_preserve_elems perf_buffer get_stack_raw_tp xdp_bpf2bpf kfree_skb map_ptr
	unpriv_bpf_disabled perf_skip perf_link fentry_test fexit_test fexit_sleep
	modify_return trampoline_count recursion kprobe_multi_test)
others=(get_branch_snapshot perf_branches verifier/event_output tracex6 trace_output
	stat_bpf_counters stat_bpf_counters_cgrp)

# What does not pass on ours, and why.
declare -A excuses=(
	[kprobe_multi_test]="only attach_override"
	[kprobe_multi_test/attach_override]="probes should_fail_bio(), and configs/ has no CONFIG_BLOCK"
)

build_others() {
	local sample

	mkdir verifier
	echo "#include <verifier/event_output.c>" >verifier/tests.h
	link_test test_verifier "$SELFTESTS"/{test_verifier,unpriv_helpers}.c

	for sample in tracex6 trace_output; do
		"$CLANG" -g -O2 --target=bpf -D__TARGET_ARCH_x86 "${includes[@]}" \
			-c "$TREE/samples/bpf/$sample.bpf.c" -idirafter /usr/include -o $sample.bpf.o
		link_test $sample -I"$TREE/tools/perf" -DHAVE_ATTR_TEST=0 \
			"$TREE/samples/bpf/${sample}_user.c"
	done
}

# in_guest KERNEL COMMANDS: "result NAME STATUS" there adds a line to KERNEL.results.
in_guest() {
	KERNEL=$1 TIMEOUT=1800 guest "log=$1"'
		result() {
			case $2 in 0) echo "$1 OK" ;; 2) echo "$1 SKIP" ;; *) echo "$1 FAIL" ;; esac
		}
		'"$2" >>"$1.results"
}

# run_all KERNEL PERF: a result for each test and subtest.
run_all() {
	build_testmod "$1"
	in_guest "$1" '
		./test_progs -a '"$(IFS=, && echo "${prog_tests[*]}")"' >$log.progs 2>&1
		sed -nE "s/^#[0-9/]+ +(.*):(OK|SKIP|FAIL).*/\1 \2/p" $log.progs | sort -u

		# It can stop at the first sample of CPU 0, and fails if that has no user branch.
		# Started on CPU 1 it fails in about half of its runs, and on CPU 0 seldom.
		for run in {1..10}; do
			taskset -c 0 ./test_progs -a perf_branches
		done >$log.branches 2>&1
		(($(grep -c " 1/2 PASSED, 0 SKIPPED" $log.branches) >= 8))
		result perf_branches $?

		echo 0 >/proc/sys/kernel/unprivileged_bpf_disabled
		./test_verifier >$log.verifier 2>&1 && grep -q " 0 SKIPPED, 0 FAILED" $log.verifier
		result verifier/event_output $?

		# Five events on two CPUs.  It takes the sixth to be of PMU 7, which is not so here.
		./tracex6 >$log.tracex6 2>&1
		(($(grep -c "counter: " $log.tracex6) >= 10)) && ! grep -q missing $log.tracex6
		result tracex6 $?

		# It ends by killing its process group.
		setsid -w stdbuf -oL ./trace_output >$log.trace_output 2>&1
		grep -q "^recv [1-9]" $log.trace_output
		result trace_output $?'

	# These are timed, or upset by a tick, so the guest's clock must not be the host's.
	ACCEL=icount in_guest "$1" "PATH=${2%/*}:\$PATH shell=$TREE/tools/perf/tests/shell"'
		./test_progs -a get_branch_snapshot >$log.snapshot 2>&1 &&
			grep -q " 0 SKIPPED" $log.snapshot
		result get_branch_snapshot $(($? != 0))

		for test in stat_bpf_counters{,_cgrp}; do
			$shell/$test.sh -v >$log.$test 2>&1
			result $test $?
		done'
}

result() {
	awk -v name="$2" '{ verdict = $NF; sub(/ [A-Z]+$/, "") } $0 == name { print verdict }' \
		"$1.results"
}

no_worse() {
	local ours

	ours=$(result release "$1")
	if [ -z "${excuses[$1]:-}" ]; then
		same "$ours" OK
	else
		[ "$ours" != OK ] || die "it passes, and needs no excuse"
		same "$ours" "$(result stock "$1")"
	fi
}

check "test_progs builds" build_test_progs "${prog_tests[@]}" get_branch_snapshot perf_branches
check "the others build" build_others
check "they run on stock" run_all stock "$unpatched"
check "they run on ours" run_all release "$BIN/perf"

printf '%-58s %-5s %s\n' "" stock ours >table
while read -r test; do
	printf '%-58s %-5s %-5s %s\n' "$test" "$(result stock "$test")" "$(result release "$test")" \
		"${excuses[$test]:-}" >>table
	check "$test" no_worse "$test"
done < <({ printf '%s\n' "${prog_tests[@]}" "${others[@]}"; sed -E 's/ [A-Z]+$//' ./*.results; } |
	sort -u)
sed 's/^/# /' table
