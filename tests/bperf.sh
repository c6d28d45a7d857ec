#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters: the test that comes with each of the series' fixes.
. "$(dirname "$0")/bperf-lib.sh"

cd "$WORK"
run_bperf_tests "${BPERF_TESTS[@]}"

passed() {
	cat "$1.out"
	same "$(<"$1.status")" 0
}

test_perf_test_lists_them_by_name() {
	cd "$TREE"
	expect 0 "$BUILD/bin/perf" test list
	same "$(grep -c ': perf stat --bpf-counters ' <<<"$out")" $((${#BPERF_TESTS[@]} + 1))
}

check_all
for test in "${BPERF_TESTS[@]}"; do
	check "$test" passed "$test"
done
