#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# The command that bpfpmu runs: what it inherits and writes is its own, and it is not left behind.
# shellcheck disable=SC2016,SC2317 # the guest runs them
. "$(dirname "$0")/../lib/tool.sh"

# All that a process inherits.  A shell would change some of it.
describe() {
	"$@" env -u _ </dev/null
	"$@" grep -hE '^(Sig(Blk|Ign)|Cpus_allowed:|Umask|Max )' /proc/self/{status,limits} </dev/null
	"$@" ls /proc/self/fd <&-
}

inside_inheritance() {
	local odd=(taskset 2 prlimit --nofile=50:4000 --memlock=65536: env --ignore-signal="CHLD,HUP"
		--block-signal=USR1 DEBUGINFOD_URLS=x)

	exec 7</dev/null
	describe "${odd[@]}" >alone
	describe "${odd[@]}" bpfpmu func --raw -e cs -o /dev/null vfs_read -- >func.out
	describe "${odd[@]}" bpfpmu why --shallow -o /dev/null vfs_read -- >why.out
	describe "${odd[@]}" bpfpmu stat -e cs -- >stat.out

	# These take more descriptors than that.
	prlimit --nofile=12: bpfpmu stat --json -o many.json -e cs,faults -- true

	bpfpmu stat -e cs -- gzip -c subject >subject.gz 2>table
	bpfpmu stat -x, -e cs -- true >csv
	bpfpmu stat --json -e cs -- true >&- 2>closed.err || echo $? >closed.status
}

test_it_inherits_what_we_did() {
	local tool

	guest "$(script_of inside_inheritance describe)"
	has "$(<alone)" '^DEBUGINFOD_URLS=x$'
	has "$(<alone)" '^Max open files +50 '
	for tool in func why stat; do
		diff alone "$tool.out"
	done
	holds many.json '.[0].events | length == 2'

	gzip -c subject | cmp - subject.gz
	has "$(<table)" '[0-9]  cs'
	has "$(<csv)" '^[0-9]+,,"cs"'
	same "$(<closed.status)" 1
	has "$(<closed.err)" 'cannot write to the standard output'
}

# A shell with a child and a grandchild, which leave their ids in /run/NAME.
family() {
	echo $$ >>"/run/$1"
	sh -c 'sleep 1000 & echo $$ $! >>"$0"; touch "$0.up"; wait' "/run/$1" &
	wait
}

# start NAME ARGUMENT...: bpfpmu is $!.
start() {
	bpfpmu "${@:2}" -- bash -c "${PRELUDE:-}; family $1" 2>"$1.err" &
	until [ -e "/run/$1.up" ]; do
		kill -0 $!
		sleep 0.1
	done
}

# Prints the name, bpfpmu's status, and how many of the family are left after SECONDS.
verdict() {
	local status=0 left pid pids tries=$(($2 * 10))

	wait $! || status=$?
	read -ra pids -d '' <"/run/$1" || true
	while left=0; do
		for pid in "${pids[@]}"; do
			! grep -qs '^State:.[^Z]' "/proc/$pid/status" || left=$((left + 1))
		done
		((left && tries--)) || break
		sleep 0.1
	done
	echo "$1 $status $left"
}

inside_endings() {
	local signal reader

	export -f family
	PRELUDE=:
	for signal in KILL HUP TERM USR1 SEGV; do
		start $signal stat -e cs
		kill -$signal $!
		verdict $signal 20
	done

	start func func --raw vfs_read
	kill -KILL $!
	verdict func 20

	mkfifo /run/fifo
	cat /run/fifo >/dev/null &
	reader=$!
	start pipe stat -e cs -I 50 -o /run/fifo
	kill $reader
	verdict pipe 20

	# When bpfpmu exits by itself, they are gone by then.
	mkdir /run/disk
	mount -t tmpfs -o size=64k none /run/disk
	start prometheus stat -e cs -I 50 -o /dev/null --prometheus /run/disk/file
	mount -o remount,nr_inodes=3 /run/disk
	until touch /run/disk/other 2>/dev/null; do :; done
	verdict prometheus 0

	start full stat -e cs -I 3000 -o /dev/full
	verdict full 0

	PRELUDE='trap "" TERM' start stubborn stat -e cs --timeout 3000
	verdict stubborn 0

	PRELUDE='trap "touch tidied; exit" TERM' start stopped stat -e cs
	kill -STOP "$(head -n 1 /run/stopped)"
	kill -KILL $!
	verdict stopped 20

	trap '' HUP
	start nohup stat -e cs
	kill -HUP $!
	sleep 0.5
	kill -TERM $!
	verdict nohup 20

	# What a command leaves when it ends by itself is its own affair.
	bpfpmu stat -e cs -- sh -c 'sleep 1000 & echo $! >/run/daemon' 2>/dev/null &
	verdict daemon 0
}

test_it_is_not_left_behind() {
	expect 0 guest "$(script_of inside_endings family start verdict)"
	diff - <(echo "$out") <<-END
		KILL 137 0
		HUP 129 0
		TERM 143 0
		USR1 138 0
		SEGV 139 0
		func 137 0
		pipe 141 0
		prometheus 1 0
		full 1 0
		stubborn 0 0
		stopped 137 0
		nohup 143 0
		daemon 0 1
	END
	has "$(<HUP.err)" '[0-9]  cs'
	has "$(<full.err)" 'No space left'
	has "$(<prometheus.err)" 'No space left'
	[ -e tidied ]
}

inside_many_cpus() {
	taskset 2 bpfpmu func -e instructions -o /dev/null vfs_read -- \
		grep -h Cpus_allowed_list /proc/self/status
	cat /sys/devices/system/cpu/possible
}

# glibc's cpu_set_t has room for 1,024.  Linux 6.12 has no CPUs that the firmware does not list.
slow_test_its_affinity_among_many_cpus() {
	DEBIAN=6.1 APPEND=possible_cpus=1030 expect 0 on_debian_kernel "$(script_of inside_many_cpus)"
	same "$out" $'Cpus_allowed_list:\t1\n0-1029'
}

check_all
