#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: alone
# The figures of "make bench" on the release kernel, against fixed ceilings and floors.
. "$(dirname "$0")/../lib/suite.sh"

# measure NAME COMMAND-LINE PART...
measure() {
	APPEND=$2 guest "pmu_bench --emulated ${*:3}" >"$WORK/$1"
}

# within NAME UNIT FIGURE FLOOR CEILING
within() {
	local value

	value=$(sed -n "s/^$2 $3 //p" "$WORK/$1")
	check "$1: $2 of $3, ${value:-missing}, is from $4 to $5" \
		test "${value:-x}" -ge "$4" -a "${value:-x}" -le "$5"
}

gcc_version=$(gcc -dumpversion)

# at_most NAME UNIT FIGURE=CEILING...: each ceiling is the figure as last measured, with gcc 12.
# Another makes code of a slightly different length.  Under three quarters, suspect the meter.
at_most() {
	local pair ceiling

	for pair in "${@:3}"; do
		ceiling=${pair#*=}
		[[ $gcc_version = 12 || $2 != @(instructions|taken_branches) ]] ||
			ceiling=$((ceiling + ceiling / 50 + 2))
		within "$1" "$2" "${pair%=*}" $((${pair#*=} * 3 / 4)) "$ceiling"
	done
}

measure off mitigations=off calls waste probes pairs gate_calls gate_interrupts
APPEND=mitigations=off guest "$TOP/scripts/bench/calls.sh --emulated func func_of_100 record_gate" \
	>>"$WORK/off"
measure switch "mitigations=off sysctl.kernel.bpf_branch_at_probe=1" waste
measure default "" waste
measure thunks indirect_target_selection=force waste

at_most off instructions read=24 read_of_1024_slots=24 read_current_cpu=26 \
	read_variable_slot=36 snapshot=1391 gate_pair_for_map=45 gate_pair_for_slot=73
at_most off msr_accesses read=0 read_value=0 batch_of_4=0 snapshot=99 held_fexit=2 \
	empty_fexit=0 tool_{func,func_of_100,record_gate}=0
# These two depend on the host's speed.
within off interrupts_per_1000_periods filter 900 1100
within off interrupts_per_1000_periods gate 5 99

entries=(fentry kprobe{,_multi,_session})
returns=(fexit kretprobe{,_multi} kprobe_session_return)

# stock.sh compares the empty probes with stock's.
if [ "$BASE" = "$OLDER" ]; then
	at_most off instructions tool_{func=673,func_of_100=1285,record_gate=577}
	at_most off instructions read_value=98 batch_of_4=278 \
		pair_{fentry=143,kprobe=379,kprobe_multi=284} \
		empty_{fentry=115,fexit=176,kprobe=356,kretprobe=636,kprobe_session=577} \
		empty_{kprobe_multi=219,kretprobe_multi=460,raw_tracepoint=81,tracepoint=344}
	at_most off taken_branches \
		empty_{fentry=14,fexit=25,kprobe=27,kretprobe=53,kprobe_session=48} \
		empty_{kprobe_multi=15,kretprobe_multi=36,raw_tracepoint=9,tracepoint=25}
	at_most off wasted_entries snapshot_{fentry=5,fexit=4,kprobe=14,kretprobe=14} \
		snapshot_{kprobe_multi=8,kretprobe_multi=11,raw_tracepoint=5,tracepoint=15} \
		snapshot_kprobe_session{=12,_return=12}
else
	entries+=(fentry_multi fsession{,_multi})
	returns+=(fexit_multi fsession{,_multi}_return)
	at_most off instructions tool_{func=644,func_of_100=644,record_gate=527}
	at_most off instructions read_value=100 batch_of_4=280 \
		pair_{fentry{,_multi}=125,kprobe=370,kprobe_multi=416} \
		empty_{fentry{,_multi}=98,fexit{,_multi}=157,fsession{,_multi}=256} \
		empty_{kprobe=346,kretprobe=633,kprobe_session=856} \
		empty_{kprobe_multi=252,kretprobe_multi=724,raw_tracepoint=116,tracepoint=314}
	at_most off taken_branches \
		empty_{fentry{,_multi}=10,fexit{,_multi}=21,fsession{,_multi}=29} \
		empty_{kprobe=26,kretprobe=54,kprobe_session=55} \
		empty_{kprobe_multi=17,kretprobe_multi=45,raw_tracepoint=11,tracepoint=21}
	at_most off wasted_entries snapshot_{fentry{,_multi}=5,fexit{,_multi}=4,k{,ret}probe=14} \
		snapshot_{kprobe_multi=10,kretprobe_multi=18,raw_tracepoint=5,tracepoint=14} \
		snapshot_{kprobe_session{=19,_return=20},fsession{,_multi}{=10,_return=5}}
fi

for kind in "${entries[@]}" "${returns[@]}"; do
	[[ " ${entries[*]} " = *" $kind "* ]] && waste=1 || waste=0
	at_most off wasted_entries "at_probe_$kind=$waste"
	at_most switch wasted_entries "snapshot_$kind=$waste"
	at_most default wasted_entries "at_probe_$kind=1"
	at_most thunks wasted_entries "at_probe_$kind=1"
done
for boot in off default thunks; do
	at_most $boot wasted_entries at_probe_raw_tracepoint=4
done
at_most switch wasted_entries snapshot_raw_tracepoint=4

# A context switch costs the same for any number of sessions of bpfpmu stat, whatever they watch.
counts='1 4' modes=(this_process own_cgroups)
! full || counts='1 8 32' modes+=(own_processes cgroup per_process)
APPEND=mitigations=off guest "$TOP/scripts/bench/sharing.sh --costs '$counts' ${modes[*]}" \
	>"$WORK/sessions"
# The target is 650.  The newest base lies on it, and the figure moves by 12.
[ "$BASE" = "$NEWEST" ] && ceiling=665 || ceiling=650
for mode in "${modes[@]}"; do
	for count in $counts; do
		within sessions instructions_added_per_switch "${mode}_$count" 450 "$ceiling"
	done
done

# This time is the host's, so it needs one that is otherwise idle.
full || exit 0
guest "$TOP/scripts/bench/tool.sh" >"$WORK/func"
figure() {
	awk -v name="$1" '$2 == name { print $3 }' "$WORK/func"
}
check "func: 1,000 functions, and then ten times the calls" \
	test "$(figure func_functions)" = 1000 -a \
	"$(figure func_calls_x10)" -gt $((9 * $(figure func_calls_x1)))
within func milliseconds func_attach 100 20000
within func kibibytes func_memory_x1 1024 102400
within func kibibytes func_memory_x10 1024 $(($(figure func_memory_x1) + 1024))
