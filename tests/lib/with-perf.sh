# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016

# shares_with PERF [FIRST]: bpfpmu and that perf share each event, whichever starts first, or
# if FIRST does, which is "perf" or "bpfpmu".
shares_with() {
	local firsts=${2:-bpfpmu perf} first

	in_guest "perf=$1 firsts='$firsts'"'
		events=cycles,instructions:u,r00c4:k,cpu/event=0xc5/,L1-dcache-loads:D,faults,$UMASK
		for first in $firsts; do
			[ $first = perf ] && order="perf bpfpmu" || order="bpfpmu perf"
			rm -f /sys/fs/bpf/perf_attr_map
			start_target 20000000
			for tool in $order; do
				[ $tool = bpfpmu ] && command=(bpfpmu stat) ||
					command=($perf stat --bpf-counters)
				start_sessions 1 $first "${command[@]}" -x, -e $events -p $target
			done
			sharing counters 2 >$first.counters
			bpftool prog | grep -c "name on_switch" >$first.leaders
			bpftool map show pinned /sys/fs/bpf/perf_attr_map |
				grep -o "key [0-9]*B" >$first.key
			run_target; end_sessions
			for i in {1..100}; do bpftool prog | grep -q on_switch || break; sleep 0.1; done
		done'

	for first in $firsts; do
		same "$(<"$first.counters"), $(<"$first.leaders")" "5 5, 7"
		same "$(cat "$first".[01] | grep -cE '^2000[01][0-9]{3},,"?instructions:u')" 2
	done
}
