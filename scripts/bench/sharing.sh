#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest: what sharing a counter costs and gives, in the format of pmu_bench.
# Usage: sharing.sh [PERF], to measure that perf instead of bpfpmu.
. "$(dirname "$0")/../guest/sessions.sh"

readonly LOOP=1000000000 EVENTS=cycles:u,instructions:u
perf=${1:-}
shared=(bpfpmu stat) usual=(bpfpmu stat)
[ -z "$perf" ] || shared=("$perf" stat --bpf-counters) usual=("$perf" stat)
mkdir /run/bench
cd /run/bench

mkdir /sys/fs/cgroup/gauge
coproc gauge { echo 0 >/sys/fs/cgroup/gauge/cgroup.procs && exec sharing switches 1; }

per_switch() {
	echo >&"${gauge[1]}"
	read -r -u "${gauge[0]}" figure
}

# cost MODE OPTION...
cost() {
	local count

	for count in 1 8 32; do
		start_sessions $((count - ${#sessions[@]})) cost "${shared[@]}" -e cycles:u "${@:2}"
		per_switch
		echo "instructions_added_per_switch $1_$count $((figure - idle))"
	done
	end_sessions
	! grep privately cost.*.err >&2 || exit 1
}

per_switch
idle=$figure
cost all_cpus -a
# shellcheck disable=SC2154 # coproc sets it
cost this_process -p "$gauge_PID"
cost another_process -p 1
# perf's programs for cgroups share nothing, so it has no figure to go beside these.
if [ -z "$perf" ]; then
	cost cgroup -G gauge
	cost per_process -a --per-process
fi
kill "$gauge_PID"

# On a hybrid CPU, perf scales each PMU's count up for the time on the others.  So the loop stays
# on a big core, and the rows of the other kind are left out.
taskset 1 "${perf:-perf}" stat -x, -o lone -e $EVENTS -- sharing loop $LOOP
start_target $LOOP
taskset -p 1 "$target" >/dev/null
start_sessions 32 crowd "${usual[@]}" -x, -e $EVENTS -p "$target"
run_target
end_sessions

# A session that never had a counter is as wrong as can be.
awk -F, '{ gsub(/"/, "") } NF < 5 || /cpu_atom/ { next }
	{ event = $3 ~ /cycles/ }
	FILENAME == "lone" { lone[event] = $1; next }
	{
		error = ($1 + 0) / lone[event] - 1
		error = error < 0 ? -error : error
		if (error > worst) worst = error
		if (!rows++ || $5 < least) least = $5
	}
	END {
		printf "with_32_sessions least_percent_counted %d\n", least
		printf "with_32_sessions worst_error_ppm %d\n", worst * 1e6
	}' lone crowd.? crowd.??
