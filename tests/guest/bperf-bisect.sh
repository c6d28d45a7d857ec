#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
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

# ends_with COMMIT TEST STATUSES
ends_with() {
	use_perf "$1"
	run_bperf_tests "$2"
	cat "$2.out"
	has "$(<"$2.status")" "^($3)$"
}

test_with_unpatched_perf() {
	use_perf base
	shares_with ./perf
}

check_all
for commit in $(linux_git rev-list --reverse base..HEAD -- "$PERF_TESTS/stat_bperf_*"); do
	test=$(linux_git diff --name-only "$commit^" "$commit" | grep -o 'stat_bperf_.*')
	check "$test fails without its fix" ends_with "$commit^" "$test" "1|124"
	check "$test passes with it" ends_with "$commit" "$test" 0
done
