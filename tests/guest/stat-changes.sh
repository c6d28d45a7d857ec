#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: stat
# bpfpmu stat stays right as tasks, cgroups, CPUs and other sessions come and go.
# shellcheck disable=SC2016,SC2317 # the guest and jq expand their own, and the guest runs them
. "$(dirname "$0")/../lib/stat.sh"

# churned FILE: each session that it lists has exactly its calls, and their faults.  A fork, an
# exec or a thread adds a few faults of its own.
churned() {
	local wanted

	(($(wc -l <"$1") >= 4))
	while read -r wanted; do
		holds "session.$(jq .session <<<"$wanted")" "$wanted"' as $wanted |
			all(.[].events[]; .incomplete == [] and .percent_counted == 100) and
			(group_by(.[$wanted.by]) | map({ key: (.[0][$wanted.by] // 0 | tostring),
				value: (map(n($umask)) | add), faults: (map(n("faults")) | add) } |
				select(.value > 0)) |
			(from_entries + { none: 0 }) == $wanted.units and
				all(.faults >= .value * 256 and .faults < .value * 300 + 500))'
	done <"$1"
}

test_at_random() {
	in_guest 'enable_perf_controller; churn 1 400 >wanted'
	churned wanted
}

slow_test_at_random_on_the_debug_kernel() {
	KERNEL=debug in_guest 'enable_perf_controller; churn 2 400 >wanted'
	churned wanted
}

# The anonymous memory of the sessions that stay, and the kernel's for the accounts.
# shellcheck disable=SC2154 # sessions.sh has it
inside_long_run() {
	local steps session

	enable_perf_controller
	mkdir /sys/fs/cgroup/{a,d}
	start_sessions 1 long bpfpmu stat -I 200 -e "$UMASK" -G a,d --prometheus /run/cgroups.prom
	start_sessions 1 long bpfpmu stat -I 200 -e "$UMASK" -a --per-thread --prometheus /run/all.prom
	for steps in 400 3600; do
		churn $steps $steps >wanted
		sleep 1
		for session in "${sessions[@]}"; do
			awk '/^RssAnon/ { print $2 }' "/proc/$session/status"
		done
		bpftool -j map dump name accounts | grep -o '"key"' | wc -l
	done | xargs >memory
	end_sessions
}

slow_test_memory_is_flat_at_ten_times_the_run() {
	local -a sizes

	TIMEOUT=1500 in_guest "$(script_of inside_long_run)"
	churned wanted
	read -ra sizes <memory
	echo "${sizes[@]}"
	((sizes[0] > 0 && sizes[3] <= sizes[0] + 256 && sizes[4] <= sizes[1] + 256))
	((sizes[2] > 0 && sizes[5] <= sizes[2] + 100))
}

# Case 33.  The service restarts twice between two reports, and so does its slice.
inside_restarts() {
	local slice=/sys/fs/cgroup/system.slice calls

	mkdir -p $slice/web.service
	start_sessions 1 web bpfpmu stat --json -I 1000 --prometheus web.prom -e "$UMASK" \
		-G system.slice/web.service
	for calls in 1 10 100; do
		mkdir -p $slice/web.service/worker $slice/other.service
		(echo 0 >$slice/web.service/worker/cgroup.procs && exec sharing brief $calls)
		(echo 0 >$slice/other.service/cgroup.procs && exec sharing brief 5)
		until rmdir $slice/{web.service/worker,web.service,other.service,} 2>/dev/null ||
			[ ! -e $slice ]; do
			sleep 0.1
		done
	done
	end_sessions
}

test_a_cgroup_that_is_made_again() {
	in_guest "$(script_of inside_restarts)"
	holds web.0 '(map(n($umask)) | add) == 111 and all(.[].events[]; .incomplete == [])'
	has "$(<web.prom)" '^bpfpmu_events_total.* 111$'
}

# Case 62, where the kernel gives no way to charge a task on another CPU.
inside_moves() {
	mkdir /sys/fs/cgroup/{old,new}
	echo 0 >/sys/fs/cgroup/old/cgroup.procs
	count itself -G old,new -e "$UMASK" -- taskset 1 bash -c \
		'umask 22; echo 0 >/sys/fs/cgroup/new/cgroup.procs; umask 22; umask 22'

	taskset 2 sharing loop 100000000000 &
	count another -G old,new -e cpu-clock -- taskset 1 bash -c \
		"sleep 1; echo $! >/sys/fs/cgroup/new/cgroup.procs; sleep 2"
	kill $!
}

test_a_task_leaves_its_counts_in_its_old_cgroup() {
	in_guest "$(script_of inside_moves)"
	holds itself '(map(n($umask)) | .[0] * 2 == .[1] and .[0] > 0) and
		all(.[].events[]; .incomplete == [])'
	holds another 'all(.[].events[]; .incomplete == ["cgroup_move"] and .total > 7e8)'
}

# Cases 34 and 62.  CPU 1 goes and comes back, and CPU 2 comes for the first time.
inside_hotplug() {
	local cpus=/sys/devices/system/cpu

	echo 0 >$cpus/cpu2/online
	mkfifo /run/next
	sh -c 'read -r _ </run/next; taskset 2 sharing brief 200; echo >/run/next
		read -r _ </run/next; taskset 2 sharing brief 300; taskset 4 sharing brief 7' &
	target=$!
	start_sessions 1 cpus bpfpmu stat --json -G / -e "$UMASK" --prometheus cpus.prom
	start_sessions 1 cpus bpfpmu stat --json -I 500 -a --per-cpu -e "$UMASK"
	start_sessions 1 cpus bpfpmu stat --json -p $target -e "{$UMASK,instructions:u}"
	start_sessions 1 cpus perf stat --bpf-counters -x, -a -e "$UMASK"

	echo >/run/next
	read -r _ </run/next
	echo 0 >$cpus/cpu1/online
	echo 1 | tee $cpus/cpu[12]/online >/dev/null
	until (($(grep -c '"cpu": [12].*"incomplete": \[\]' <(tail -n 3 cpus.1)) == 2)); do
		sleep 0.5
	done
	sleep 2
	echo >/run/next
	wait $target
	sharing counters 3 >in-use
	end_sessions
}

test_cpus_that_come_online_are_counted() {
	SMP=3 in_guest "$(script_of inside_hotplug)"

	holds cpus.1 'group_by(.cpu)[1:] | map(map(n($umask)) | add) == [500, 7]'
	holds cpus.1 'any(.cpu == 1 and .events[].incomplete == ["cpu_left_out"]) and
		(.[-3:] | all(.[].events[]; .incomplete == [] and .percent_counted == 100))'
	holds cpus.2 '.[0] | n($umask) == 507 and all(.events[]; .incomplete == [])'
	holds cpus.0 '.[0] | n($umask) == 507 and .events[].incomplete == ["cpu_left_out"]'
	has "$(<cpus.prom)" '^bpfpmu_incomplete.*cpu_left_out'
	has "$(<cpus.3)" '^500,'
	same "$(<in-use)" '1 1 1'
}

# Case 74.
slow_test_20000_threads() {
	in_guest 'echo 100000 | tee /proc/sys/kernel/{threads-max,pid_max} >/dev/null
		ulimit -u unlimited
		count crowd -a --per-thread -e $UMASK,instructions:u -- sharing crowd 20000'

	holds crowd 'all(.[].events[]; .incomplete == []) and (map(select(n($umask) > 0)) |
		length == 20000 and all(n($umask) == 2 and n("instructions:u") > 0))'
}

# With so many events, each has a short log.  The threads are the command's own, as a child whose
# fork has gone from the log is not followed.
slow_test_a_session_that_falls_behind_says_so() {
	in_guest 'count behind --per-thread -e $UMASK,syscalls:sys_enter_get* -- \
			sh -c "echo \$\$ \$PPID >/run/ids; kill -STOP \$PPID
				exec sharing brief_threads 5000" &
		until [ -s /run/ids ]; do kill -0 $!; sleep 0.5; done
		read -r command tool </run/ids
		until [[ $(</proc/$command/stat) = *") Z "* ]]; do sleep 0.5; done
		kill -CONT $tool
		wait $!'

	holds behind '(.[0].events | length) > 16 and (map(n($umask)) | add | . > 3000 and . < 5000) and
		all(.[].events[]; .incomplete == ["task_not_followed"] and .percent_counted < 100)'
}

# Case 77.  Only the idle CPU has to take turns.
test_each_cpu_is_scaled_by_itself() {
	in_guest 'start_sessions 1 rival perf stat -C 1 -e r01c4,r02c4,r04c4,r08c4,r10c4,r20c4,r40c4
		count cpus -a -e branches:u -- taskset 1 sharing loop 400000000
		count cgroup -G / -e branches:u -- taskset 1 sharing loop 400000000
		end_sessions'

	cat cpus cgroup >both
	holds both 'all(.[].events[]; .scaled and .percent_counted < 90 and (.total / 2e8 | near(1; 0.03)))'
}

# Case 78.
inside_prometheus() {
	bpfpmu stat -a --per-process -I 20 -e instructions --prometheus /run/a.prom -o /dev/null &
	until [ -e /run/a.prom ]; do sleep 0.1; done

	# While it is stopped, so that no report is between its old file and its new one.
	until [ "$(stat -c %a:%g /run/a.prom)" = 640:7 ] && [ "$(echo /run/a.prom.*)" = '/run/a.prom.*' ]; do
		kill -CONT $!
		sleep 0.1
		kill -STOP $!
		sleep 0.1
		chmod 640 /run/a.prom
		chgrp 7 /run/a.prom
	done
	kill -CONT $!

	sharing brief 1500 &
	for _ in {1..150}; do cat /run/a.prom; done >copies
	wait $!
	stat -c %a:%g /run/a.prom >mode
	kill %1
	wait
}

test_a_prometheus_counter_never_falls() {
	in_guest "$(script_of inside_prometheus)"
	same "$(<mode)" 640:7
	(($(grep -c 'comm="sharing"' copies) > 100))
	awk '/^bpfpmu_events_total/ { if ($NF < last[$1]) { print; fell = 1 } last[$1] = $NF }
		END { exit fell }' copies
}

# Case 71.
test_no_user_can_hold_up_sharing() {
	in_guest 'setpriv --reuid=65534 python3 -S -c "import fcntl, select, os
anonymous = select.epoll()
fcntl.flock(anonymous, fcntl.LOCK_EX)
print(flush=True)
os.read(0, 1)" </run/go | { read -r _; count locked -e $UMASK -- sharing brief 5; echo >&7; }'

	same "$(<locked.err)" 'bpfpmu: attached to 1 shared event'
	holds locked 'map(n($umask)) == [5]'
}

check_all
