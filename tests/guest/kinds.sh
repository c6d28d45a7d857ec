#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# The selftests, the samples and the tools on each kind of PMU, with and without skid; and the
# costs there, against stock's.
# A test is called KIND/PART or KIND_skid/PART, so TESTS=^amd runs all of one kind.
# shellcheck disable=SC2016 # the guest and jq expand their own
. "$(dirname "$0")/../lib/why.sh"
# shellcheck source=../lib/gate.sh
. "$TOP/tests/lib/gate.sh"

KERNEL=stock "$TOP/scripts/build/kernel.sh" >/dev/null
build_module release

# These also have topdown.
has_pebs() {
	[[ $PMU =~ spr|hybrid ]]
}

# run_selftests NAME KERNEL COMMAND...
run_selftests() {
	local tests=("${@:3}")

	# A test keeps to the kind of core of its first CPU.  Only the big ones have topdown.
	[[ $2 != release ]] || ! has_pebs || tests+=(gate_pebs_test)
	[ "$PMU" != hybrid ] || tests+=("${tests[@]/#/taskset -c 1,3 }")
	[[ $2 != release ]] || ! has_pebs || tests+=(topdown_test)
	# AMD's return thunk takes more branches than the tests allow.
	[ "$PMU" != amd ] || local -x APPEND=mitigations=off

	KERNEL=$2 TIMEOUT=1800 kselftests "${tests[@]}" | sed -uE "s,^(not )?ok [0-9]* ?,&$1: ,"
}

# Those in which the PMU matters.  The suite "selftests" has the rest, on the default PMU.
selftests() {
	local tests=(snapshot_test snapshot_recorder_test "hold_test -t nmi_in_a_hold_is_refused $(
		printf -- '-r probe.%s ' {fentry,fexit,kprobe,kretprobe}.loses_nothing_to_its_program \
			{fexit,kprobe}.coexists_with_branch_sampling)")

	# AMD has no call-stack mode.
	[ "$PMU" != amd ] || tests[0]+=" -T call_stack"

	run_selftests "$1" release "${tests[@]}" "read_test -V software -V clock" \
		{short,batch,driver}_test "gate_test -T a_region_with_interrupts_off_gets_its_share" \
		"park_test -T close_regions_get_their_share -T distant_regions_get_their_share"
	# For lockdep's view of each driver's hooks.
	[ -n "${SKID:-}" ] || run_selftests "$1" debug "${tests[@]}"
}

# save NAME COMMAND...: in the guest.  "ran NAME" then says whether it has succeeded.
save() {
	! "${@:2}" >"$1.out" 2>&1 || touch "$1.ok"
}

ran() {
	local name

	for name; do
		cat "$name.out"
		[ -e "$name.ok" ] || die "$name has failed"
	done
}

# In the guest.  Whatever is bound to one CPU runs on CPU 0 and on CPU 1, which on the hybrid
# are of different kinds.
use_everything() {
	local cpu

	save write_cycles pmu_write_cycles r00c0
	for cpu in 0 1; do
		# The loop must dwarf the exec, the exit, the interrupts and the waits for locks,
		# which are charged too, and vary by a million instructions or more.
		save task_ipc$cpu pmu_task_ipc -- taskset -c $cpu sharing loop 300000000
		save func_cost$cpu taskset -c $cpu pmu_func_cost
		save why_errno$cpu taskset -c $cpu pmu_why_errno
		save write_profile$cpu taskset -c $cpu pmu_write_profile
	done

	save check bpfpmu check
	save user bpfpmu func --json -o user.json -e cycles:u,instructions:u,r00c0:u \
		./subject:{user_outer,user_leaf,user_pushes,wander} -- \
		sh -c 'taskset 1 ./subject known 10; taskset 2 ./subject known 10; ./subject wanders 20'
	for cpu in 0 1; do
		save kernel$cpu bpfpmu func --json -o kernel$cpu.json subject_{outer,leaf,six} -- \
			taskset -c $cpu bash -c 'scenario outer 20'
	done
	save why bpfpmu why --json -o why.json subject_check -- \
		bash -c 'for cpu in 0 1; do taskset -c $cpu bash -c "for i in {1..3}; do
			for value in 0 1 2 3 4; do scenario check \$value; done; done"; done'
	save stat bpfpmu stat --json -o stat.json --per-cpu -e cycles:u,instructions:u -- \
		perf stat --bpf-counters -x, -o bperf.csv -e instructions:u -- \
		sh -c 'taskset 1 sharing loop 20000000; taskset 2 sharing loop 40000000'
}

the_samples_count() {
	local cpu

	ran write_cycles {task_ipc,func_cost,why_errno,write_profile}{0,1}
	same "$(grep -cE '^ +[01]  [1-9][0-9]{5,}$' write_cycles.out)" 2
	for cpu in 0 1; do
		has "$(<task_ipc$cpu.out)" ' sharing +[0-9]+ +3[0-2][0-9]{7} '
		has "$(<func_cost$cpu.out)" '^vfs_write: 1000 calls'
		has "$(<func_cost$cpu.out)" '^instructions +[0-9.]+ +[1-9][0-9]{2} '
		has "$(<why_errno$cpu.out)" '^  perf_copy_attr\+0x[0-9a-f]+ +-> (__do_sys_perf_event_open|srso_)'
		has "$(<write_profile$cpu.out)" '^1000 samples inside write\(2\)'
		has "$(<write_profile$cpu.out)" '%  (rep_movs_alternative|generic_perform_write|shmem_.*)$'
		lacks "$(<write_profile$cpu.out)" '%  (\[unknown\]|shmem_file_read_iter)$'
	done
}

check_finds_all() {
	ran check
	lacks "$(<check.out)" '^(MISSING|lacking)'
}

# "wander" changes CPUs in the middle of each call.
func_is_exact_in_user_space() {
	ran user
	holds user.json 'map([.function[10:], .calls, (.events["instructions:u", "r00c0:u"] |
		[.min, .max, .marks[]])]) | sort == ([["user_leaf", 40, 100], ["user_outer", 20, 256],
		["user_pushes", 20, 50], ["wander", 20, 4006]] | map(.[:2] + [[.[2], .[2]], [.[2], .[2]]]))'
	holds user.json 'f("./subject:user_leaf").events."cycles:u" | .min == .max and
		(.min | near(100; 3))'
}

func_is_exact_in_the_kernel() {
	local leaf six outer cpu thunks=0

	ran kernel{0,1}
	leaf=$(length subject_leaf) six=$(length subject_six)
	# AMD's return thunk has three instructions, for each of three callees.
	[ "$PMU" != amd ] || thunks=9
	outer=$(($(length subject_outer) + thunks))
	for cpu in 0 1; do
		holds kernel$cpu.json "map([.function, .calls, .events.instructions.min]) | sort ==
			[[\"subject_leaf\", 40, $leaf], [\"subject_outer\", 20, $outer + 2 * $leaf + $six],
			[\"subject_six\", 20, $six]]"
		holds kernel$cpu.json "f(\"subject_leaf\").events.cycles.min | near($leaf; 3)"
	done
}

why_names_each_line() {
	ran why
	holds why.json 'map(.count) | add == 24'
	three_exits why.json
	# The thunks leave too few of AMD's 16 entries for the whole of this path.
	holds why.json 'any(.errno == "ERANGE" and .decided.source == "if (value == 4) { /* exit 4 */")'
}

stat_counts_each_cpu() {
	ran stat
	holds stat.json 'all(.[].events[]; .incomplete == [] and .percent_counted == 100)'
	# perf itself can start on any CPU.
	holds stat.json 'map(n("instructions:u")) | .[0] > 2e7 and .[1] > 4e7'
	cat bperf.csv
	awk -F, '/instructions/ { sum += $1 } END { exit !(sum > 6e7 && sum < 6.2e7) }' bperf.csv
}

the_gate_keeps_its_region() {
	local name

	outcome all 100 0 1 0
	outcome own 100 0 1 0
	outcome thread 100 0 1 0
	for name in write default; do
		has "$(<$name.err)" 'saw 5000 regions \(0 unbalanced, 0 missed'
		lacks "$(functions $name --kallsyms kallsyms)" '^(unwanted|vfs_read|read_zero|bpf_prog_.*)$'
	done
	has "$(functions write --kallsyms kallsyms)" '^vfs_write$'
}

boot() {
	with_module "cd $1; $(declare -f use_everything save); use_everything
		$(record all "$EVENT $DRAW -a -- ./regions migrate")
		$(record own "$EVENT $DRAW -- ./regions migrate")
		$(record thread "$EVENT $DRAW --per-thread -- ./regions family")
		$(record write "-e instructions -c 10007 --gate vfs_write -- ./regions writes")
		$(record default "--gate vfs_write -- ./regions writes")
		cat /proc/kallsyms >kallsyms"
}

tools() {
	local part

	mkdir "$1"
	cp subject regions release/subject.ko "$1"
	check "$1/tools: the guest runs them" boot "$1"
	cd "$1"
	for part in the_samples_count check_finds_all func_is_exact_in_{user_space,the_kernel} \
		why_names_each_line stat_counts_each_cpu the_gate_keeps_its_region; do
		check "$1/tools: $part" "$part"
	done
}

# A read and a snapshot, on CPU 0 and on CPU 1.  "make bench" has the same figures.
no_dearer_than_stock() {
	local kernel cpu unit name ours stock

	for kernel in stock release; do
		KERNEL=$kernel APPEND=mitigations=off guest 'for cpu in 0 1; do
			taskset -c $cpu pmu_bench --emulated calls | sed "s/^/$cpu /"; done' >"$1.$kernel"
	done

	while read -r cpu unit name ours; do
		stock=$(sed -n "s/^$cpu $unit ${name/#batch/read_value} //p" "$1.stock")
		echo "CPU $cpu, $unit of $name: ours $ours, stock $stock"
		[ "$ours" -le "$stock" ] || die "that is dearer than stock's"
	done < <(grep -E '^[01] (instructions|msr_accesses) ' "$1.release")
	same "$(grep -cE '^[01] (instructions|msr_accesses) (read|read_value|snapshot) ' "$1.release")" 12

	# That is with the manual's filter.
	same "$(awk '$2 == "instructions" && $3 == "snapshot" && $4 > 100 && $4 <= 2000' "$1.release" |
		wc -l)" 2
}

# Forty calls go from a big core to a small one, or back.  One kind's event has no whole call.
a_call_that_moves_between_kinds_of_core() {
	PMU=hybrid with_module "bpfpmu func --json -o wander.json \
		-e instructions,branches,cpu_core/instructions,name=big/ subject_wander -- \
		taskset 1 bash -c 'scenario wander 40'"
	holds wander.json '.[0] | .calls == 40 and n("big") == null and
		(.events.instructions | .percent_counted == 100 and (.min | near(610000; 10000))) and
		(.events.branches.min | near(302000; 2000))'
}

[[ ! hybrid/moves =~ ${TESTS:-} ]] ||
	check "hybrid/moves: a call between kinds of core" a_call_that_moves_between_kinds_of_core
for kind in "${PMU_KINDS[@]}"; do
	[[ ! $kind/costs =~ ${TESTS:-} ]] ||
		PMU=$kind check "$kind/costs: no dearer than stock" no_dearer_than_stock "$kind"
	for skid in '' 40; do (
		name=$kind${skid:+_skid}
		export PMU=$kind ${skid:+SKID=$skid}
		[[ ! $name/selftests =~ ${TESTS:-} ]] || selftests "$name/selftests"
		[[ ! $name/tools =~ ${TESTS:-} ]] || tools "$name"
	) || echo "not ok - $kind${skid:+_skid} has stopped"; done
done
