#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: stat
# bpfpmu stat: whom it counts, and how it prints.  sharing.sh has the sharing.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/stat.sh"

test_commands_processes_and_threads() {
	KERNEL=debug in_guest '
		count total -e cycles:u,instructions:u -- sharing family 1000000
		count processes --per-process -e instructions:u -- sharing family 1000000
		count threads --per-thread -e instructions:u -- sharing family 1000000
		count exec -e syscalls:sys_enter_execve,syscalls:sys_exit_execve -- true
		unshare --pid --fork --mount-proc bpfpmu stat --json -o ns --per-thread \
			-e $UMASK -- sharing brief_threads 20
		start_target 5000000
		start_sessions 1 pid bpfpmu stat --json -e instructions:u -p $target
		sharing loop 9000000; run_target; end_sessions'

	holds total 'length == 1 and (.[0] | (n("instructions:u") | near(7050000; 50000)) and
		(.ipc - n("instructions:u") / n("cycles:u") | near(0; 0.0001)))'
	holds processes 'map(n("instructions:u") / 1e6 | floor) == [4, 3, 0] and
		map(.comm) == ["=a\"b,\u001b\nÿ", "sharing", "sharing"] and
		(map(.pid) | unique | length) == 3'
	holds threads 'map(n("instructions:u") / 1e6 | floor) == [4, 2, 1, 0] and
		.[1].comm == "worker" and .[1].pid == .[2].pid and .[1].tid != .[2].tid'
	holds exec '.[0].events | map(.total) == [0, 1]'
	holds ns 'map(select(n($umask) == 1) | [.pid, .tid]) == [range(4; 24) | [2, .]]'
	holds pid.0 '.[0] | n("instructions:u") | near(5000000; 2000)'
}

slow_test_cpus_and_cgroups() {
	KERNEL=debug in_guest 'work="taskset 1 sharing brief 3; taskset 2 sharing brief 40"
		count all -a -e $UMASK -- sh -c "$work"
		count cpus -a --per-cpu -e $UMASK -- sh -c "$work"
		count one -C 1 -e $UMASK -- sh -c "$work"
		count own --per-cpu -e $UMASK -- sh -c "$work"
		mkdir -p /sys/fs/cgroup/{a/b,idle}
		work="sharing brief 1; echo 0 >/sys/fs/cgroup/a/cgroup.procs; sharing brief 10
			echo 0 >/sys/fs/cgroup/a/b/cgroup.procs; sharing brief 20"
		count cgroups -G a,a/b -G /sys/fs/cgroup/idle,/ -e $UMASK -- sh -c "$work"
		count both -G a/b --per-process -e $UMASK -- sh -c "$work"'

	holds all 'map(n($umask)) == [43]'
	holds cpus 'map([.cpu, n($umask)]) == [[0, 3], [1, 40]]'
	holds own 'map([.cpu, n($umask)]) == [[0, 3], [1, 40]]'
	holds one 'map(n($umask)) == [40]'
	holds cgroups 'map([.cgroup, n($umask)]) ==
		[["a", 30], ["a/b", 20], ["/sys/fs/cgroup/idle", 0], ["/", 31]]'
	holds both 'map(select(n($umask) > 0) | .cgroup) == [range(20) | "a/b"]'
}

slow_test_intervals_keep_brief_tasks() {
	in_guest 'count brief -I 100 --per-process -e $UMASK -- \
			sh -c "sharing brief 150; sleep 0.5; sharing brief 150"
		count busy -I 100 -e instructions:u -- sharing loop 400000000'

	holds brief '(map(select(n($umask) == 1) | .pid) | unique | length) == 300 and
		(map(n($umask)) | add) == 300 and (map(.interval) | unique | length) > 2'
	holds busy '(map(n("instructions:u")) | add | near(400050000; 50000)) and
		(map(select(n("instructions:u") > 1e6)) | length) > 1'
}

test_the_ways_of_printing() {
	expect 0 in_guest 'events="-e cycles:u,instructions:u"
		bpfpmu stat $events -- sh -c "exit 42" || echo "status $?"
		bpfpmu stat --per-thread $events -- sharing family 100000
		bpfpmu stat -x ";" --per-process --per-cpu $events -- taskset 2 sharing family 100000
		bpfpmu stat --timeout 300 -x, -G / -e cs
		bpfpmu stat --timeout 300 -e faults'

	has "$err" '^bpfpmu: attached to 2 shared events$'
	has "$out" '^status 42$'
	has "$out" '^ +[0-9]+  faults'
	has "$err" '^ +[0-9]+  instructions:u  # [0-9.]+ insn per cycle$'
	has "$err" '^=a"b,\\x1b\\x0a\\xff-[0-9]+ +40[0-9]{4}  instructions:u'
	has "$out" '^CPU1;"'"'"'=a""b,\\x1b\\x0a\\xff-[0-9]+";40[0-9]{4};;"instructions:u";[0-9]+;100.00;[0-9.]+;ipc$'
	has "$out" '^[1-9][0-9]*,,"cs","/",[0-9]+,100.00,,$'
}

test_prometheus() {
	in_guest 'bpfpmu stat -a -I 20 -e $UMASK,cs --prometheus /run/a.prom -o /dev/null 2>/dev/null &
		until [ -e /run/a.prom ]; do sleep 0.1; done
		for i in {1..30}; do sharing brief 1; cat /run/a.prom; done >copies
		kill -INT $!; wait $!
		cp /run/a.prom last; ls /run/a.prom* >files; stat -c %a /run/a.prom >mode
		bpfpmu stat --per-process --prometheus family -e instructions:u -- \
			sharing family 100000
		bpfpmu stat --per-process -I 100 --prometheus ended -e cs -- \
			sh -c "sharing brief 5; exec sleep 3"' >/dev/null

	same "$(<files) $(<mode)" "/run/a.prom 644"
	has "$(<last)" '^bpfpmu_events_total\{event="syscalls:sys_enter_umask"\} 30$'
	same "$(wc -l <copies)" $((30 * $(wc -l <last)))
	grep '^bpfpmu_events_total.*umask' copies | cut -d ' ' -f 2 | sort -nc
	lacks "$(cat last family)" '^[^#b]|^b[^ ]*[^}] '
	has "$(<family)" ',pid="[0-9]+",comm="=a\\"b,\\\\x1b\\\\x0a\\\\xff"\} 40[0-9]{4}$'
	has "$(<ended)" 'comm="sleep"'
	lacks "$(<ended)" 'comm="sharing"'
}

# in_each_format NAME ARGUMENT...
in_each_format() {
	count "$1.json" --prometheus "$1.prom" "${@:2}"
	bpfpmu stat -x, -o "$1.csv" "${@:2}"
	bpfpmu stat -o "$1.txt" "${@:2}"
}

# marked NAME GAP: for the first event, and in no format as 100%.
marked() {
	holds "$1.json" "first(.[0].events[]) | .incomplete == [\"$2\"] and .percent_counted < 100"
	has "$(head -n 1 "$1.csv")" ",[0-9]{1,2}\.[0-9]{2},,,\"$2\"$"
	has "$(head -n 1 "$1.txt")" '\(incomplete: '
	has "$(<"$1.prom")" "^bpfpmu_incomplete\{.*,reason=\"$2\"\} 1$"
}

# Stand in for a task that finds no memory for its account.  The count is the first field.
miss_a_task() {
	local id value

	id=$(bpftool map show name ledger_state | sed -n 's/^\([0-9]*\): .*/\1/p' | tail -n 1)
	read -ra value < <(bpftool -j map lookup id "$id" key 0 0 0 0 |
		sed 's/.*"value":\[\("0x[^]]*\).*/\1/; s/[",]/ /g')
	bpftool map update id "$id" key 0 0 0 0 value 1 "${value[@]:1}"
}

inside_gaps() {
	local pmu cpu=0 both='taskset 1 sharing loop 20000000; taskset 2 sharing loop 20000000'

	# A kretprobe with room for one call skips the others that sleep meanwhile.
	echo r1:naps do_nanosleep >/sys/kernel/tracing/kprobe_events
	in_each_format kprobe -e kprobes:naps,cs -- sh -c 'sleep 1 & sleep 1 & sleep 1 & wait'
	count one_nap -e kprobes:naps -- sleep 0.01
	in_each_format fork -e "$UMASK" -- bash -c "$(declare -f miss_a_task); miss_a_task"
	count no_rows --per-process -e "$UMASK" -p 2 -- bash -c "$(declare -f miss_a_task); miss_a_task"

	# Both PMUs are really the emulator's one.
	for pmu in /run/sys/bus/event_source/devices/cpu_{core,atom}; do
		mkdir -p "$pmu"
		cp -r /sys/bus/event_source/devices/cpu/{type,format} "$pmu"
		echo $((cpu++)) >"$pmu/cpus"
	done
	export SYSFS_PATH=/run/sys
	in_each_format hybrid -e cpu_core/event=0xc0/u,branches:u -- sh -c "$both"
	taskset 1 bpfpmu stat --json -o stayed -e cpu_core/cycles/ -- true
	count all -a -e cpu_core/cycles/ -- true
	count group -e '{cs,branches,cpu_core/event=0xc0/}:u' -- sh -c "$both"
}

test_what_a_count_lacks_is_marked() {
	in_guest "$(script_of inside_gaps in_each_format miss_a_task)"

	marked kprobe probe_skipped
	marked fork task_not_followed
	marked hybrid other_pmu
	holds no_rows 'length > 0 and all(.[].events[]; .incomplete == ["task_not_followed"])'
	# One loop, and whichever of the four programs' starts the scheduler put on that CPU.
	holds hybrid.json '.[0].events[] | select(.incomplete != []) |
		(.total | near(20500000; 500000)) and (.percent_counted | near(50; 45)) and
		.scaled == false'
	holds all 'all(.[].events[]; .incomplete == ["other_pmu"] and (.percent_counted | near(50; 25)))'
	holds group '.[0] | [.events[].incomplete] == [[], [], ["other_pmu"]] and
		(n("branches") | near(20100000; 100000))'
	cat {kprobe,hybrid}.json one_nap stayed >whole
	holds whole 'all(.[] | last(.events[]); .incomplete == [] and .percent_counted == 100)'
}

slow_test_too_few_counters() {
	expect 0 in_guest 'events=branches:u,branch-misses:u,r00c4:u,r01c4:u,r04c4:u,r20c4:u
		count scaled -e $events -- sharing loop 400000000
		bpfpmu stat -e $events -- sharing loop 200000000
		./subject hog 0; ./subject hog 1
		bpfpmu stat -e instructions,branches,branch-misses --prometheus held -- \
			sharing loop 200000000
		count pinned -a -e branches:D -- true'

	holds scaled '.[0].events | all(.scaled and .percent_counted < 100) and
		(."branches:u" | .total / 2e8 | near(1; 0.4))'
	has "$err" 'branches:u +\(scaled from [0-9.]+%\)$'
	has "$err" '^ +<not counted>  branches$'
	has "$err" '^ +[1-9][0-9]*  instructions( |$)'
	lacks "$(<held)" '^bpfpmu_events_total.*branch'
	holds pinned '.[0] | n("branches:D") == null'
	has "$(<pinned.err)" 'not counted on CPUs 0-1: other pinned events'
}

slow_test_cpus_that_come_and_go() {
	KERNEL=debug SMP=3,maxcpus=8 in_guest 'online=/sys/devices/system/cpu/cpu1/online
		echo 0 >$online
		start_sessions 1 old bpfpmu stat --json -a --per-cpu -e $UMASK
		count gap -e $UMASK -- taskset 4 sharing brief 5
		echo 1 >$online; sleep 2
		count new -e $UMASK -- taskset 2 sharing brief 7
		end_sessions
		count gone -a -e $UMASK -- sh -c "echo 0 >$online; echo 1 >$online"
		bpfpmu func --raw -e cs vfs_read -- \
			sh -c "echo 0 >$online; echo 1 >$online" >/dev/null 2>func.err'

	holds gap 'map(n($umask)) == [5]'
	holds new 'map(n($umask)) == [7]'
	holds old.0 'map([.cpu, n($umask)]) == [[0, 0], [1, 7], [2, 5]]'
	lacks "$(cat gap.err new.err)" 'not counted'
	holds gone '.[0].events[] | .incomplete == ["cpu_left_out"] and .percent_counted < 100'
	has "$(<func.err)" 'not counted on CPUs 1: they went offline'
}

check_all
