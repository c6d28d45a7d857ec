#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# Each fix to perf's bperf builds, and its test fails before it and passes with it.
# And bpfpmu shares with a perf that has none of them.
. "$(dirname "$0")/../lib/bperf.sh"
# shellcheck source=../lib/stat.sh
. "$TOP/tests/lib/stat.sh"
# shellcheck source=../lib/with-perf.sh
. "$TOP/tests/lib/with-perf.sh"

use_perf() {
	local path

	path=$("$TOP/scripts/build/perf.sh" "$1")
	ln -sf "$path" perf
}

# ends_with COMMIT TEST STATUS
ends_with() {
	use_perf "$1"
	run_bperf_tests "$2"
	cat "$2.out"
	same "$(<"$2.status")" "$3"
}

# It finds only a leader that has its very key, which 7.3's perf writes in another way.
test_with_unpatched_perf() {
	use_perf base
	if [ "$BASE" = "$NEWEST" ]; then
		shares_with ./perf perf
	else
		shares_with ./perf
	fi
}

check_all

# A later patch can change what a test expects, so each runs as its own patch has it.
PERF_TESTS=$WORK/shell
mkdir "$PERF_TESTS"
for commit in $(linux_git rev-list --reverse base..HEAD -- '*/stat_bperf_*'); do
	linux_git archive "$commit:tools/perf/tests/shell" | tar -x -C "$PERF_TESTS"
	for test in $(linux_git diff --name-only --diff-filter=A "$commit^" "$commit" |
		grep -o 'stat_bperf_.*'); do
		[[ $test =~ ${TESTS:-} ]] || continue

		# These guard what the newest Linux has mended, and the backport mends first.
		if [[ $(linux_git log -1 --format=%s "$commit") != "perf test:"* ]]; then
			check "$test fails without its fix" ends_with "$commit^" "$test" 1
		elif [ "$BASE" != "$NEWEST" ]; then
			check "$test fails without its fix" ends_with base "$test" 1
		fi
		check "$test passes with it" ends_with "$commit" "$test" 0
	done
done
