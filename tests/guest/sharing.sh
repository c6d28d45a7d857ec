#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: stat
# Runs: alone
# Sessions of bpfpmu stat and perf stat that share counters.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/stat.sh"
# shellcheck source=../lib/with-perf.sh
. "$TOP/tests/lib/with-perf.sh"

test_32_sessions() {
	local cycles instructions

	in_guest 'events="-e cycles:u,instructions:u"
		perf stat -x, -o lone $events -- sharing loop 200000000
		start_target 200000000
		start_sessions 32 crowd bpfpmu stat --json $events -p $target
		sharing counters 2 >counters
		bpftool prog | grep -c ledger_switch >>counters
		run_target; end_sessions'

	same "$(<counters)" $'2 2\n2'
	read -r -d '' cycles instructions < <(grep :u lone | cut -d, -f 1) || true
	((instructions > 200000000))
	cat crowd.? crowd.?? >crowd
	holds crowd "length == 32 and all(.events[] | .percent_counted == 100 and (.scaled | not)) and
		all(n(\"cycles:u\") / $cycles, n(\"instructions:u\") / $instructions | near(1; 0.01))"
}

# One session's flush of a CPU can interrupt another's, and Linux 7.3 then skips the program.
# Sessions alone meet too seldom, so the other does nothing but flush.
test_sessions_that_read_at_the_same_time() {
	in_guest 'start_sessions 1 often taskset 1 bpfpmu stat --json -I 10 -a -e faults
		id=$(bpftool prog show name ledger_flush | sed -n "1s/:.*//p")
		taskset 2 sharing flush $id &
		sleep 5; kill $!; end_sessions'

	lacks "$(<often.0.err)" 'not counted'
	holds often.0 'length > 20 and all(.[].events[]; .incomplete == [] and .total != null)'
}

# Some of the others are killed as they load, lock or publish.
slow_test_sessions_that_are_killed() {
	in_guest 'start_target 20000000
		session=(bpfpmu stat --json -e instructions:u -p $target)
		start_sessions 1 eight "${session[@]}"
		start_sessions 7 eight "${session[@]}"
		kill -KILL ${sessions[0]}
		for delay in 0.{05,1,2,3,4,6,8} 1.{0,5} 2; do
			timeout -s KILL $delay bpfpmu stat -e branches,instructions:u --per-thread || true
		done 2>/dev/null
		settle() {
			for i in {1..100}; do [ "$(sharing counters 2)" != "$1" ] || break; sleep 0.1; done
			sharing counters 2
		}
		settle "1 1" >counters
		run_target; end_sessions
		settle "0 0" >>counters
		for i in {1..100}; do bpftool map | grep -q ledger || break; sleep 0.1; done
		{ bpftool prog; bpftool map; } >left
		count after -e branches -- true'

	same "$(<counters)" $'1 1\n0 0'
	lacks "$(<left)" 'ledger|accounts|on_switch'
	cat eight.[1-7] >seven
	holds seven 'length == 7 and all(n("instructions:u") | near(20000000; 2000))'
	has "$(<after.err)" '1 shared event'
}

test_with_perf() {
	shares_with perf
	# An unpatched perf fails on a map whose keys are not of its own size.
	same "$(<bpfpmu.key)" "$(<perf.key)"
}

slow_test_something_else_at_the_pin() {
	in_guest 'pin=/sys/fs/bpf/perf_attr_map
		start_sessions 1 other bpfpmu stat -e cs
		link=$(sed -n "s/^link_id:\s*//p" /proc/$!/fdinfo/* | head -n 1)
		for kind in prog link map; do
			rm $pin
			case $kind in
			prog) bpftool prog pin id $(sed -n "s/^prog_id:\s*//p" /proc/$!/fdinfo/* |
				head -n 1) $pin ;;
			link) bpftool link pin id $link $pin ;;
			map) bpftool map create $pin type hash key 8 value 8 entries 4 name foreign ;;
			esac
			bpftool $kind show pinned $pin | grep . >$kind.before
			count $kind -e $UMASK -- sharing brief 5
			bpftool $kind show pinned $pin | grep . >$kind.after
		done
		start_sessions 1 second perf stat --bpf-counters -a -e branches
		start_sessions 1 second bpfpmu stat -e branches
		sharing counters 2 >counters
		! bpfpmu stat --attr-map $pin -- true 2>named.err || false
		count named --attr-map /sys/fs/bpf/mine -e cs -- true
		ls /sys/fs/bpf >pins; bpftool -j map dump pinned $pin >contents
		end_sessions'

	for kind in prog link map; do
		holds $kind 'map(n($umask)) == [5]'
		has "$(<$kind.err)" 'perf_attr_map is (not a map|a map of another shape); leaving it'
		has "$(<$kind.err)" '1 shared event'
		cmp $kind.before $kind.after
	done
	same "$(<contents) $(<counters)" '[] 1 1'
	has "$(<pins)" '^perf_attr_map_[0-9]+$'
	has "$(<pins)" '^mine$'
}

slow_test_17_events_in_turn() {
	in_guest 'for i in {1..17}; do
		count turn$i -a -e cpu/event=0xc0,cmask=0,name=it/,software/config=3,config1=$i/ -- true
	done'

	cat turn? turn?? >turns
	holds turns 'length == 17 and all(n("it") > 0)'
	same "$(cat turn*.err | grep -c '2 shared events')" 17
}

slow_test_when_it_cannot_share() {
	in_guest 'start_sessions 1 full perf stat --bpf-counters -a \
			-e $(yes $UMASK | head -n 38 | paste -sd,)
		count followers -e cs,$UMASK -- sharing brief 5
		count cpus -a -e $UMASK -- sharing brief 5
		end_sessions
		umount /sys/fs/bpf
		count unmounted -e $UMASK -- sharing brief 5
		mkdir /run/bpf; mount -t bpf bpf /run/bpf
		count elsewhere -e $UMASK -- sharing brief 5
		echo 0-1,3 >/run/possible; mount --bind /run/possible /sys/devices/system/cpu/possible
		! bpfpmu stat -- true 2>gap.err || false'

	cat followers cpus unmounted elsewhere >all
	holds all 'map(n($umask)) == [5, 5, 5, 5]'
	has "$(<followers.err)" '2 shared events'
	has "$(<unmounted.err)" 'no bpffs is mounted; counting privately'
	same "$(cat cpus.err elsewhere.err | grep -c '1 shared event')" 2
	has "$(<gap.err)" 'differ on the number of CPUs'
}

# Its workload runs for a second, so the guest's clock must not depend on the host's load.
slow_test_perfs_own_stat_bpf_counters() {
	local test=tools/perf/tests/shell/stat_bpf_counters.sh

	linux_git diff --exit-code base -- $test
	ACCEL=icount expect 0 guest \
		"perf stat --bpf-counters -e instructions true 2>&1 && $TREE/$test"
	lacks "$out" privately
	same "$(grep -c Success <<<"$out")" 2
}

check_all

# The perf of the other base has keys of another size, and writes the events in another way.
[ "$DEBUG_BASE" = "$BASE" ] ||
	check "with_the_perf_of_$DEBUG_BASE" shares_with "$(use_kernel debug && echo "$BIN/perf")"
