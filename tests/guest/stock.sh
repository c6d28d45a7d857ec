#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# "make bench": the release kernel against the stock one.
. "$(dirname "$0")/../lib/suite.sh"

JSON=1 "$TOP/scripts/bench/run.sh" >"$WORK/bench.json"
sed 's/^/# /' "$BUILD/bench$SUFFIX/table.txt"

# holds UNIT NAMES CONDITION: in jq, for each figure whose name matches.
holds() {
	check "$1 of $2: $3" jq -e "[.figures[] | select(.boot == \"off\" and .unit == \"$1\" and
		(.name | test(\"^$2$\")))] | length > 0 and all(.stock > 0 and $3)" "$WORK/bench.json"
}

holds instructions read '.ours * 4 <= .stock'
holds instructions read_value '.ours * 5 <= .stock * 3'
holds instructions batch_of_4 '.ours * 3 <= .stock'
holds instructions snapshot '.ours <= .stock'
holds msr_accesses snapshot '.ours <= .stock'
holds instructions 'empty_.*' '.ours <= .stock + 2'
holds taken_branches 'empty_.*' '.ours <= .stock'
holds wasted_entries snapshot_fexit '.ours + 6 <= .stock'
holds interrupts_per_1000_periods gate '.ours * 10 <= .stock'
holds instructions_added_per_switch '(all_cpus_.*|(this|another|own)_process(es)?_(8|32))' \
	'.ours < .stock'
holds with_32_sessions least_percent_counted '.ours == 100 and .stock < 50'

# beats TOOL PEER
# shellcheck disable=SC2016 # they are the variables of jq
beats() {
	check "$1 adds fewer instructions than $2" jq -e --arg ours "tool_$1" --arg peer "tool_$2" \
		'[.figures[] | select(.unit == "instructions") | {(.name): .ours}] | add |
		.[$ours] > 0 and .[$ours] < .[$peer]' "$WORK/bench.json"
}

beats func bpftrace_fentry
beats func bpftrace_kprobe

# A stable release that changes no figure does not outdate it.
test_the_manuals_chart_is_current() {
	local any_release="s/Linux $BASE\.[0-9]*/Linux $BASE/"

	diff <(sed "$any_release" "$BUILD/bench$SUFFIX/chart.svg") \
		<(sed "$any_release" "$TOP/Documentation/figures$SUFFIX.svg")
}

test_the_samples_run_or_say_why_not() {
	KERNEL=stock expect 1 guest "$TOP/scripts/guest/samples.sh"
	same "$(grep -c '^pmu_.*: ' <<<"$out")" 1
	has "$out" '^pmu_write_profile: this kernel has no sample gates'
	has "$out" '^vfs_write: 1000 calls'
	has "$out" '^  perf_copy_attr\+'
}

check_all
