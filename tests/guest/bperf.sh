#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: stat
# perf stat --bpf-counters: the test that comes with each of the series' fixes.
. "$(dirname "$0")/../lib/bperf.sh"

cd "$WORK"
tests=("${BPERF_TESTS[@]}")
full || tests=(stat_bperf_{forks,offline_cpu,key_size}.sh)
run_bperf_tests "${tests[@]}"

passed() {
	cat "$1.out"
	same "$(<"$1.status")" 0
}

test_perf_test_lists_them_by_name() {
	local test name

	cd "$TREE"
	expect 0 "$BIN/perf" test list
	for test in "${BPERF_TESTS[@]}"; do
		name=$(sed -n '3s/^# //p' "$PERF_TESTS/$test")
		has "$name" '^perf stat --bpf-counters '
		grep -qF ": $name" <<<"$out" || die "it does not list $test"
	done
}

check_all
for test in "${tests[@]}"; do
	check "$test" passed "$test"
done
