#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# bpfpmu on a kernel without the series.
. "$(dirname "$0")/../lib/func.sh"
# shellcheck source=../lib/why.sh
. "$TOP/tests/lib/why.sh"

export KERNEL=stock
"$TOP/scripts/build/kernel.sh" >/dev/null
build_module stock

test_200_blocked_threads() {
	blocked_threads
}

# The other program's branches leave too few of the call's in the second to run.
test_three_exits() {
	exits_of_one_function
	# The other program can push all of the function's branches out.
	holds outer.json 'all(.decided.symbol // "subject_" | startswith("subject_"))'
	with_module "bpfpmu why --shallow --json -o alone.json subject_check -- $EXITS 2>alone.err"
	if [ "$BASE" = "$OLDER" ]; then
		three_exits alone.json
		return
	fi
	# The newest base gets kprobes, which overwrite the LBR.  The lines are found without it.
	has "$(<alone.err)" 'a kprobe overwrites all of the LBR'
	holds alone.json 'all(.branches == []) and
		(map([.errno, .count, .decided.source[-9:-3]]) | sort) == [["EINVAL", 3, "exit 1"],
		["EINVAL", 3, "exit 2"], ["EINVAL", 3, "exit 3"], ["ERANGE", 3, "exit 4"]]'
}

# The newest base's kprobes lose nothing, so it gets those.
test_calls_that_preemption_hides_are_lost_and_explained() {
	preempted_probes
	if [ "$BASE" = "$NEWEST" ]; then
		holds preempted.json ".[0] | .calls == $(<made) and .lost == 0"
		return
	fi
	holds preempted.json ".[0] | .lost > 0 and .calls + .lost == $(<made) and .unfinished == 0"
	has "$(<preempted.err)" 'while another task is preempted'
}

test_check_names_what_is_lacking() {
	expect 0 guest 'bpfpmu check'
	has "$out" '^lacking snapshots as of the probe'
	has "$out" '^lacking probes that are not preempted'
	has "$out" 'Apply the bpf-pmu patches'
}

check_all
