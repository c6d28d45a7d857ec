#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: alone
# perf record --gate, as a user runs it.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/gate.sh"

test_nesting_overlap_and_death_with_2_cpus() {
	use_kernel debug
	SMP=2 nesting_overlap_and_death
	lacks "$(cat ./*.err)" 'Falling back'
}

slow_test_nesting_overlap_and_death_with_4_cpus() {
	use_kernel debug
	SMP=4 nesting_overlap_and_death
}

slow_test_other_targets_and_events() {
	use_kernel debug
	SMP=3,maxcpus=8 guest "echo 0 >/sys/devices/system/cpu/cpu1/online
		$(record over "$EVENT $MARKS --gate-scope system -- ./regions handed_over")
		$(record thread "$EVENT $DRAW --per-thread -- ./regions family")
		$(record two "-e instructions:u,r01c0:u -c 20000 $DRAW -a -- ./regions family")
		$(record group "-e '{instructions:u,dummy}' -c 20000 $DRAW -- ./regions family")
		$(attach pid attached "$EVENT $DRAW")"

	outcome over 100 0 2 1
	outcome thread 100 0 1 0
	outcome two 800 0 3 0
	outcome group 400 0 3 0
	outcome pid 400 0 4 0
}

slow_test_in_a_pid_namespace() {
	guest "$(record ns "$EVENT $DRAW -- ./regions family" |
		sed 's/^perf/unshare --pid --fork --mount-proc perf/')"
	outcome ns 400 0 3 0
}

# perf is in one PID namespace, and the process in another inside that.
test_a_task_of_a_nested_pid_namespace() {
	cat >nested.sh <<-END
		set -e
		unshare --pid --fork ./regions attached &
		until [ -e /run/ready ]; do sleep 0.1; done
		pid=\$(pgrep -x regions)
		$(record nested "$EVENT $DRAW -p \$pid -- sh -c \"trap 'exit 0' TERM; touch /run/go
			while [ -e /proc/\$pid ]; do sleep 0.3; done\"")
	END
	guest 'unshare --pid --fork --mount-proc bash nested.sh'
	outcome nested 400 0 4 0
}

test_no_sample_is_outside_a_region_whose_end_is_skipped() {
	skipped_ends
}

# count_of NAME REGEX: the samples in those of the kernel's functions.
count_of() {
	functions "$1" --kallsyms kallsyms | { grep -cE "^($2)$" || true; }
}

# A write to /dev/null is about 200 instructions.  Whatever else is sampled counts as a probe's,
# though some of it is interrupts.
test_a_short_system_call_is_profiled_without_its_probes() {
	local event='-e instructions -c 10007' name due kept total others most
	local region='ksys_write|vfs_write|write_null|rw_verify_area|fdget_pos'
	local entry='do_syscall_64|x64_sys_call|__x64_sys_write|syscall_exit_to_user_mode'

	APPEND=mitigations=off guest "$(record plain "$event -- ./regions short_calls")
		$(record function "$event --gate ksys_write -- ./regions short_calls")
		$(record tracepoints "$event --gate-begin syscalls:sys_enter_write \
			--gate-end syscalls:sys_exit_write -- ./regions short_calls")
		cat /proc/kallsyms >kallsyms"

	due=$(count_of plain "$region")
	((due > 2000))
	for name in function tracepoints; do
		kept=$(count_of $name "$region")
		total=$(count_of $name '.*')
		others=$((total - kept - $(count_of $name "$entry")))
		awk '{ print $2 }' $name.samples | sort | uniq -c | sort -nr | sed -n 1,15p
		echo "$name: $kept samples of $due are kept, and $others of $total are not the call's"
		((kept * 100 >= due * 90 && kept * 100 <= due * 110))
		# There a tracepoint calls migrate_disable(), which perf cannot take for a probe.
		[[ $name = tracepoints && $BASE = "$OLDER" ]] && most=25 || most=10
		((others * 100 <= total * most))
	done
}

# A probe that did nothing would add less than the floor.
test_what_a_region_costs() {
	local plain gated plain_msrs gated_msrs

	APPEND=mitigations=off guest "./regions cost >plain.out
		$(record cost '-e cycles -c 1000000000 --gate __do_sys_getppid' \
			'-- ./regions cost >gated.out')"

	read -r plain plain_msrs <plain.out
	read -r gated gated_msrs <gated.out
	echo "$((gated - plain)) instructions and $((gated_msrs - plain_msrs)) MSR accesses"
	has "$(<cost.err)" 'Gate saw 400 regions \(0 unbalanced, 0 missed\)'
	((gated - plain >= 400 && gated - plain <= 640))
	same "$gated_msrs" "$plain_msrs"
}

slow_test_a_kernel_function_and_tracepoints() {
	local name seen

	use_kernel debug
	guest "$(record function "-e instructions -c 10007 --gate vfs_write -- \
			./regions writes")
		$(record tracepoints "-c 10007 --gate-begin syscalls:sys_enter_write \
			--gate-end ksys_write%return -- ./regions writes")
		$(record default "--gate vfs_write -a -- ./regions writes")
		cat /proc/kallsyms >kallsyms"

	for name in function tracepoints default; do
		seen=$(functions $name --kallsyms kallsyms)
		lacks "$seen" '^(unwanted|vfs_read|read_zero|syscall_exit_to_user_mode)$'
		[ $name = default ] || has "$seen" '^vfs_write$'
	done
	has "$(<function.err)" 'saw 5000 regions \(0 unbalanced'
	has "$(<tracepoints.err)" 'saw 5000 regions \(0 unbalanced'
}

test_tasks_that_sleep_in_a_function_and_preempt_each_other() {
	use_kernel debug
	guest "$(record sleep "$EVENT --gate hrtimer_nanosleep -- ./regions sleepers")"
	outcome sleep 0 0 2000 0
}

test_a_task_that_preempts_a_probe_loses_no_region() {
	use_kernel debug
	guest "$(jostled user "$DRAW") $(jostled kernel --gate ksys_write)
		$(jostled calls --gate-begin syscalls:sys_enter_write --gate-end syscalls:sys_exit_write)"

	none_is_lost user
	none_is_lost kernel
	none_is_lost calls
}

# On a CPU with PEBS, whose interrupt is late.  The samples take a small part of the buffer.
test_precise_events() {
	PMU=spr SKID=500 guest "$(record precise "-e instructions:upp -c 20000 $DRAW -- ./regions family")
		$(record default "--gate vfs_write -- ./regions writes")
		cat /proc/kallsyms >kallsyms"

	outcome precise 400 0 3 0
	has "$(cat {precise,default}.err | tr -d '\n')" 'Woken up [1-5] times.*Woken up [1-5] times'
	has "$(functions default --kallsyms kallsyms)" '^vfs_write$'
	lacks "$(functions default --kallsyms kallsyms)" '^(ksys_write|do_syscall_64|entry_SYSCALL.*)$'
}

test_perfs_own_test() {
	use_kernel debug
	guest "$TREE/tools/perf/tests/shell/record_gate.sh"
}

slow_test_close_regions_get_their_share() {
	local percent

	percent=$(share close_frames --gate-park)
	((percent > 50)) || die "it took $percent% of the interrupts, so it parked"
}

slow_test_distant_regions_park_only_if_asked_to() {
	local percent

	percent=$(share distant_frames)
	((percent > 90)) || die "it took $percent% of the interrupts, so it parked"
}

slow_test_distant_regions_get_their_share_and_park() {
	distant_regions
}

slow_test_without_a_pmu_it_gates_the_clock() {
	PMU=off guest "$(record clock "-F 10000 $DRAW -- ./regions family")"
	(($(samples clock wanted) > 10))
	about clock unwanted 0
}

test_mistakes_stop_perf_before_the_workload() {
	echo precious >old.data
	expect 0 guest 'try() { ! "${as[@]}" perf record -o old.data "$@" -- touch ran; }
		try --gate vfs_wirte && try --gate ./regions:drow && try --gate ./absent:draw &&
		try --gate ./regions && try --gate regions:draw && try --gate "" &&
		try --gate /etc/passwd:main && try --gate-begin vfs_write && try --gate-scope task &&
		try --gate-park &&
		try --gate vfs_write --gate-end vfs_read && try --gate vfs_write --gate-scope cpu &&
		try --gate-begin sched:no_such --gate-end vfs_read && try --gate native_sched_clock &&
		cp "$(which perf)" /run && PATH=/run:$PATH as=(setpriv --reuid=65534) &&
		try --gate vfs_write'

	[ ! -e ran ]
	same "$(<old.data)" precious
	has "$err" "no function 'vfs_wirte'"
	has "$err" "./regions has no function 'drow'"
	has "$err" "cannot open ./absent: No such file"
	has "$err" "'./regions' is not a probe"
	has "$err" "'regions:draw' is not one"
	has "$err" "/etc/passwd is not an ELF file"
	has "$err" "both --gate-begin and --gate-end"
	has "$err" "not 'cpu'"
	has "$err" "no tracepoint sched:no_such"
	has "$err" "Cannot probe the kernel function 'native_sched_clock'"
	has "$err" "Run perf as root"
}

check_all
