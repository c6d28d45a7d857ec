#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# perf record --gate on user functions: it does them no harm, and takes the names of bpfpmu.
. "$(dirname "$0")/../lib/user.sh"

build_programs

# saw NAME REGIONS UNBALANCED
saw() {
	cat "$1.err"
	has "$(<"$1.err")" "Gate saw $2 regions \($3 unbalanced, 0 missed\)"
}

sampled() {
	"$BIN/perf" script -f -i "$1.data" -F ip,sym >"$1.samples"
	awk '{ print $2 }' "$1.samples"
}

programs_run_as_they_do_untraced() {
	guest ./gate.sh
	./flow fibers | cmp - fibers.out
	./throw | cmp - throw.out
	./shop | cmp - shop.out
}

a_region_is_a_call_of_its_name() {
	saw loop 10 0
	saw version 100 0
	saw cart 3 1
}

longjmp_and_exceptions_end_a_region() {
	local seen

	saw jumps 200 100
	saw throw 10 5
	seen=$(sampled jumps; sampled throw)
	lacks "$seen" '^unwanted$'
}

a_region_follows_its_fiber_or_goroutine() {
	local seen

	saw fibers 10 0
	saw shop 20 0
	saw handover 1500 0
	seen=$(sampled fibers; sampled shop)
	has "$seen" '^wanted$'
	has "$seen" '^main.wanted$'
	lacks "$seen" 'unwanted$'
}

a_low_limit_on_files_is_the_workloads_alone() {
	same "$(<files.out)" 20
}

# The first boots a guest, and the others read what it left.
for test in programs_run_as_they_do_untraced a_region_is_a_call_of_its_name \
	longjmp_and_exceptions_end_a_region a_region_follows_its_fiber_or_goroutine \
	a_low_limit_on_files_is_the_workloads_alone; do
	check $test $test
done
