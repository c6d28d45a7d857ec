#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# bpfpmu func: its counts, against functions of known length.
# shellcheck disable=SC2016 # the guest and jq expand their own
. "$(dirname "$0")/../lib/func.sh"

build_module release
build_module debug

# A system call without arguments has three names for one function.
slow_test_aliases() {
	guest "$(func alias '__x64_sys_getppid __do_sys_getppid' 'bash -c true; true')
		$(func glob "'__*_sys_getppid'" 'bash -c true; true')"
	holds alias.json 'length == 2 and .[0].calls >= 2 and .[0].calls == .[1].calls and
		.[0].aliases == [.[1].function]'
	holds glob.json 'length == 1 and .[0].calls >= 2'
}

slow_test_raw_keeps_the_probes_cost() {
	with_module "$(func raw '--raw -e instructions subject_leaf' 'scenario leaf 20')"
	holds raw.json ".[0].events.instructions.min > $(length subject_leaf) + 50"
}

test_nesting_and_recursion() {
	KERNEL=debug with_module "
		$(func tree '-e instructions subject_family subject_leaf subject_recurse' \
			'scenario family 1')
		$(func deep '-e instructions subject_recurse' 'scenario recurse 40')"

	holds tree.json 'map([.function, .calls, .lost]) | sort ==
		[["subject_family", 1, 0], ["subject_leaf", 5, 0], ["subject_recurse", 3, 0]]'
	holds tree.json 'map(.events.instructions) as $all | $all[0].total as $top |
		($all | map(.self) | add) == $top and ($all[1:] | map(.total) | add) < $top'
	holds deep.json '.[0] | .calls == 40 and .lost == 0 and .unmeasured == 0'
}

test_a_call_is_charged_only_while_its_task_runs() {
	KERNEL=debug with_module "
		$(func jostled '-e instructions:u,cs,migrations ./subject:user_spin' \
			'./subject jostled 5')
		./subject jostled 100000 &
		$(func sleep '-e instructions:u,instructions:k,cs subject_sleep' 'scenario sleep 10')"

	holds jostled.json '.[0].events | ."instructions:u".min == 20000002 and
		."instructions:u".max == 20000002 and .cs.total >= 5'
	holds sleep.json '.[0] | .calls == 10 and .events."instructions:u".max == 0 and
		.events.cs.min >= 1 and .events."instructions:k".min < 200000'
}

test_a_waking_task_preempts_no_probe() {
	KERNEL=debug preempted_probes
	holds preempted.json ".[0] | .calls == $(<made) and .lost == 0 and .unfinished == 0"
}

slow_test_200_blocked_threads() {
	KERNEL=debug blocked_threads
}

test_miss_rates() {
	guest "$(func memory '-e cache-references:u,cache-misses:u,branches:u,branch-misses:u \
		./subject:streams ./subject:fits' './subject memory 1000000')"

	holds memory.json 'f("./subject:streams").cache_miss_rate > 0.9 and
		f("./subject:fits").cache_miss_rate < 0.01 and all(.branch_miss_rate < 0.01)'
}

slow_test_whom_it_follows() {
	local leaf='-e instructions:u ./subject:user_leaf'

	KERNEL=debug guest "set -e
		$(func family "$leaf" './subject family 10')
		./subject attached 10 &
		until [ -e /run/ready ]; do sleep 0.1; done
		$(in_background pid "-p \$! $leaf")
		./subject known 7; touch /run/go; wait
		$(in_background all "$leaf")
		./subject known 7; kill -INT \$!; wait \$!
		$(func cpu "-C 1 $leaf" 'taskset 1 ./subject known 3; taskset 2 ./subject known 4')
		unshare --pid --fork --mount-proc bpfpmu func --json -o ns.json $leaf -- \
			./subject family 10"

	holds family.json '.[0].calls == 60'
	holds pid.json '.[0].calls == 60'
	holds all.json '.[0].calls == 14'
	holds cpu.json '.[0].calls == 8'
	holds ns.json '.[0].calls == 60'
}

test_the_ways_of_printing() {
	cp subject $'./a"b\033'
	expect 0 guest 'leaf="-e cycles:u,instructions:u ./subject:user_leaf"
		bpfpmu func --hist $leaf -- sh -c "./subject known 5; exit 42"; echo "status $?"
		bpfpmu func $leaf -- sh -c "kill -9 \$\$" >/dev/null; echo "status $?"
		name=$(printf "./a\"b\033")
		bpfpmu func -x ";" -e instructions:u "$name:user_leaf" -- "$name" known 1
		bpfpmu func --json --hist -o name.json "$name:user_leaf" -- "$name" known 1
		bpfpmu func --json -o intervals.json -I 200 --timeout 5000 $leaf -- \
			sh -c "./subject known 5; sleep 0.5; ./subject known 6; exec sleep 100"'

	has "$err" '^bpfpmu: attached to ./subject:user_leaf$'
	has "$out" '^./subject:user_leaf: 10 calls$'
	has "$out" '^  instructions:u +1000 +1000 +100.0 +100 +100 +100  # [0-9.]+ insn per cycle$'
	has "$out" '^ +64 - 127 +10 #+$'
	has "$out" '^status 42$'
	has "$out" '^status 137$'
	has "$out" '^"./a""b\\x1b:user_leaf";2;0;"instructions:u";200;200;100.0;100;100;100.00;;$'
	holds name.json '.[0] | .function == "./a\"b\u001b:user_leaf" and .ipc > 0 and
		(.events.cycles.hist | map(.calls) | add) == 2'
	holds intervals.json 'length >= 4 and (map(.calls) | add) == 22 and
		(map(.interval) | . == sort) and .[-1].events."cycles:u".min == null'
}

slow_test_counters_that_others_hold() {
	local umask='-e instructions,branches __x64_sys_umask' on_cpu1='taskset 2 sharing brief 5'

	expect 0 guest "$(func free "$umask" "$on_cpu1")
		./subject hog 0
		$(func spared "$umask" "$on_cpu1")
		$(func half '-e branches:u,branch-misses:u ./subject:user_leaf' \
			'taskset 1 ./subject known 5; taskset 2 ./subject known 15')
		./subject hog 1
		bpfpmu func -e instructions,branches,branch-misses vfs_read -- cat /dev/null"

	holds spared.json ".[0].events.instructions.min == $(jq .events.instructions.min free.json)"
	holds half.json '.[0].events."branches:u" | .percent_counted == 75 and .total == 30'
	has "$(<half.err)" 'not counted on CPUs 0: other pinned events'
	has "$out" '^  branches +<not counted>$'
	has "$out" '^  instructions +[1-9]'
	lacks "$out" 'of branches'
}

slow_test_a_cpu_that_comes_online() {
	SMP=3,maxcpus=8 guest "set -e; online=/sys/devices/system/cpu/cpu1/online
		echo 0 >\$online
		bpfpmu check >/dev/null
		bpfpmu why --shallow __x64_sys_dup3 --json -o why.json -- taskset 4 ./subject failures 2
		$(func late '-e instructions:u ./subject:user_leaf' \
			'taskset 4 ./subject known 5; echo 1 >'\$online'; taskset 2 ./subject known 5')"

	holds why.json 'map(.count) | add == 2'
	holds late.json '.[0] | .calls == 20 and .events."instructions:u".percent_counted == 50'
	has "$(<late.err)" 'not counted on CPUs 1: they came online'
}

check_all
