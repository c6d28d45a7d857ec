#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest: what sharing a counter costs and gives, in the format of pmu_bench.
# Usage: sharing.sh [PERF], to measure that perf instead of bpfpmu.
#        sharing.sh --costs 'COUNT...' MODE..., for only those costs of bpfpmu.
. "$(dirname "$0")/../guest/sessions.sh"

readonly LOOP=1000000000 EVENTS=cycles:u,instructions:u
perf=${1:-} counts=(1 8 32)
modes=(all_cpus this_process another_process own_processes cgroup own_cgroups per_process)
if [ "$perf" = --costs ]; then
	perf=
	read -ra counts <<<"$2"
	modes=("${@:3}")
fi
shared=(bpfpmu stat) usual=(bpfpmu stat)
[ -z "$perf" ] || shared=("$perf" stat --bpf-counters) usual=("$perf" stat)
mkdir /run/bench
cd /run/bench

enable_perf_controller
mkdir /sys/fs/cgroup/gauge
coproc gauge { echo 0 >/sys/fs/cgroup/gauge/cgroup.procs && exec sharing switches 1; }

# A session tries its event on a task as it starts.  For a second after the last such event is
# closed, perf's own hook runs at each context switch.
per_switch() {
	sleep 2
	echo >&"${gauge[1]}"
	read -r -u "${gauge[0]}" figure
}

# Set $options for session number $2.  In the modes "own", only the first watches the gauge.
# shellcheck disable=SC2154 # coproc sets it
choose_options() {
	case $1,$2 in
	all_cpus,*) options=(-a) ;;
	this_process,* | own_processes,0) options=(-p "$gauge_PID") ;;
	another_process,*) options=(-p 1) ;;
	own_processes,*) options=(-p "${sessions[-1]}") ;;
	cgroup,* | own_cgroups,0) options=(-a -G gauge) ;;
	own_cgroups,*) mkdir -p "/sys/fs/cgroup/$2" && options=(-a -G "$2") ;;
	per_process,*) options=(-a --per-process) ;;
	esac
}

# cost PREFIX MODE COMMAND...
cost() {
	local count more options

	for count in "${counts[@]}"; do
		while ((${#sessions[@]} < count)); do
			choose_options "$2" ${#sessions[@]}
			[[ $2 = own_* ]] && more=1 || more=$((count - ${#sessions[@]}))
			start_sessions $more cost "${@:3}" -e cycles:u "${options[@]}"
		done
		per_switch
		echo "instructions_added_per_switch $1$2_$count $((figure - idle))"
	done
	end_sessions
	! grep privately cost.*.err >&2 || exit 1
}

per_switch
idle=$figure
for mode in "${modes[@]}"; do
	# perf's programs for cgroups share nothing, and it has no rows by process.
	if [ -z "$perf" ] || [[ $mode != *cgroup* && $mode != per_process ]]; then
		cost '' "$mode" "${shared[@]}"
	fi
	if [ -n "$perf" ] && [[ $mode =~ ^(all_cpus|this_process|cgroup)$ ]]; then
		cost plain_ "$mode" "${usual[@]}"
	fi
done
kill "$gauge_PID"
[ "${1:-}" != --costs ] || exit 0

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
