#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bpfpmu selftest and bpfpmu gate.  debian.sh has the first on unpatched kernels.
# shellcheck disable=SC2016 # jq expands its own
. "$(dirname "$0")/../lib/tool.sh"

# passes PMUS: with every feature, on so many kinds of core.
passes() {
	guest 'bpfpmu selftest --json -o report.json'
	holds report.json "(map(.pmu) | unique | length) == $1 and"'
		(group_by(.pmu) | all(map(.result) | sort == [range(5) | "figure"] + [range(12) | "ok"]))
		and all(.kernel and .cpu_model and .cpu_id and .value >= 0)'
}

test_selftest_passes_with_skid() {
	SKID=300,7 passes 1
	# These are the figures that costs.sh has from another program.
	holds report.json 'def value($name): map(select(.check == $name))[0].value;
		value("instructions of a read") == 24 and
		(value("instructions of a snapshot") | near(1391; 20)) and
		value("cycles of a snapshot") > value("instructions of a snapshot") and
		value("entries wasted in fexit, with BPF_F_BRANCH_AT_PROBE") == 0'
}

test_selftest_fails_on_a_dead_pmu() {
	PMU=dead expect 1 guest 'bpfpmu selftest'
	has "$out" '^FAILED  instructions of a loop, by read\(2\): 0 '
	has "$out" '^FAILED  cycles of a read$'
	has "$out" '^FAILED  calls of a function, by bpfpmu func$'
	lacks "$out" '^(ok|figure) .*(instructions|cycles|samples)'
}

slow_test_selftest_fails_without_a_pmu() {
	PMU=off expect 1 guest 'bpfpmu selftest'
	has "$out" '^PMU +none'
	lacks "$out" '^(ok|figure)'
}

slow_test_selftest_passes_on_each_kind() {
	local kind

	for kind in "${PMU_KINDS[@]}"; do
		PMU=$kind SKID=100 passes "$([ "$kind" = hybrid ] && echo 2 || echo 1)"
	done
}

# The gate's function is never called, so only our calls move the counts.
work_perfs_gate() {
	local map

	perf record -q -o gated.data -a -e instructions -c 100003 --gate-park \
		--gate __x64_sys_umask -- sh -c 'touch /run/ready; exec sleep 600' &
	until [ -e /run/ready ]; do sleep 0.1; done
	taskset 1 sharing loop 100000000
	bpfpmu gate --json -o closed.json
	map=$(sed -n '1s/.*"map": *\([0-9]*\).*/\1/p' closed.json)

	bpfpmu gate enable "$map" 0
	bpfpmu gate enable "$map" 0
	bpfpmu gate enable "$map" 1
	bpfpmu gate disable "$map" 1
	taskset 1 sharing loop 100000000
	bpfpmu gate --json -o open.json "$map"
	bpfpmu gate --json -o reset.json reset "$map" 0

	for words in "disable $map" "enable $map 5000" 'enable 99999' "open $map" enable /proc; do
		# shellcheck disable=SC2086 # they are several
		bpfpmu gate $words || echo "status $?"
	done
	kill $!
	wait
}

test_gate_shows_opens_and_resets_another_programs_gate() {
	expect 0 guest "$(script_of work_perfs_gate)"
	holds closed.json 'all(.count == 0) and .[0].slot == null and .[1].parked == 1'
	holds open.json '[.[] | [.slot, .count]] == [[null, 0], [0, 2], [1, 0]] and .[1].parked == 0'
	holds reset.json 'length == 3 and all(.count == 0)'
	(($("$BIN/perf" script -f -i gated.data -F comm | grep -c sharing) > 900))

	same "$(grep '^status' <<<"$out" | xargs)" "$(printf 'status %s\n' 1 1 1 2 2 1 | xargs)"
	has "$err" 'its count is 0 already'
	has "$err" 'beyond the end of the map'
	has "$err" "'open' is not one of enable, disable and reset"
}

check_all
