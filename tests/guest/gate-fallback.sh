#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# perf record --gate on a kernel that has no gates.
. "$(dirname "$0")/../lib/gate.sh"

use_kernel stock
"$TOP/scripts/build/kernel.sh" >/dev/null

test_nesting_overlap_and_death() {
	nesting_overlap_and_death
	has "$(<nest-task.err)" 'no sample gates. Falling back'
}

test_a_task_that_preempts_a_uprobe_loses_no_region() {
	guest "$(jostled user "$DRAW")"
	none_is_lost user
}

test_no_sample_is_outside_a_region_whose_end_is_skipped() {
	skipped_ends
	APPEND=preempt=full guest "$(record pile "$EVENT --gate ksys_write -- ./regions pile_up")"
	stays_inside pile
}

test_parking_is_refused() {
	expect 0 guest '! perf record --gate-park --gate vfs_write true'
	has "$err" 'Leave out --gate-park'
}

test_events_that_take_no_filter_are_refused() {
	expect 0 guest '! perf record -e sched:sched_switch --gate vfs_write true'
	has "$err" 'can take no filter program'
}

check_all
