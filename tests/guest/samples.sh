#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The samples, as a user runs them.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/suite.sh"

samples=(pmu_write_cycles pmu_func_cost pmu_task_ipc pmu_why_errno pmu_write_profile)

# field TEXT NAME COLUMN: of the row that has NAME as a word.
field() {
	grep -w -- "$2" <<<"$1" | awk -v n="$3" '{ print $n; exit }'
}

test_make_run_shows_them_all() {
	local cycles instructions

	expect 0 make -C "$TOP" run
	lacks "$out" libbpf

	same "$(grep -cE '^ +[01]  [1-9][0-9]{5,}$' <<<"$out")" 2

	has "$out" '^vfs_write: 1000 calls'
	cycles=$(field "$(grep ^cycles <<<"$out")" cycles 3)
	instructions=$(field "$out" instructions 3)
	((instructions > 50 && cycles > instructions))

	# Three instructions a round, in four cycles; the other has few branches.
	(($(field "$out" tight-loop 4) >= 9000000))
	has "$(field "$out" tight-loop 5)" '^0\.7[4-7]$'
	has "$(field "$out" arithmetic 5)" '^0\.9'

	has "$out" '^[0-9.]+% of the cache references missed$'

	has "$out" '^1000 samples inside write\(2\), of [0-9]{4,} periods'
	has "$out" '%  (rep_movs_alternative|generic_perform_write|shmem_.*)$'
	lacks "$out" '%  (\[unknown\]|shmem_file_read_iter)$'

	has "$out" '^ksys_write: 1000 calls$'
	has "$out" '^Decided at kernel/sys.c:[0-9]+$'

	has "$out" '^perf_event_open: Invalid argument'
	has "$out" '^  perf_copy_attr\+0x[0-9a-f]+ +-> __do_sys_perf_event_open\+'
}

# There the probe's own branches push all of the call's out of the LBR.
slow_test_all_on_the_debug_kernel() {
	KERNEL=debug expect 0 guest 'pmu_write_cycles && pmu_func_cost && pmu_task_ipc &&
		pmu_write_profile && { pmu_why_errno; [ $? = 1 ]; }'
	has "$err" 'without debugging options'
	lacks "$out" '^perf_event_open: '
}

test_they_take_a_command() {
	local dd='dd if=/dev/zero of=/dev/null count=2000 status=none' probes

	expect 0 guest "pmu_func_cost vfs_write -- $dd && pmu_task_ipc -- $dd &&
		pmu_write_cycles -- taskset 2 $dd && pmu_write_profile -- $dd &&
		{ pmu_func_cost -- no-such-command; echo status \$?; }"
	has "$out" '^vfs_write: 2000 calls'
	has "$out" '^ +[0-9]+  dd +[0-9]{7,} '
	has "$out" '^  1  [1-9][0-9]{5,}$'
	has "$out" '^[0-9]{2,} samples inside write'
	has "$out" '^status 127$'
	has "$err" 'cannot run no-such-command'

	# The function itself has about 90 instructions.
	probes=$(field "$out" instructions 5)
	((probes > 100 && $(field "$out" instructions 3) - probes > 50))
	(($(field "$out" instructions 3) - probes < 150))
}

slow_test_arguments() {
	expect 0 guest 'pmu_write_cycles r00c4 && pmu_func_cost ksys_write &&
		pmu_why_errno --kretprobe && pmu_task_ipc --help'
	has "$out" '^CPU  r00c4 at'
	has "$out" '^ksys_write: 1000 calls'
	has "$out" '^  perf_copy_attr\+'
	has "$out" '^Usage: pmu_task_ipc'
}

test_bad_arguments() {
	expect 0 guest 'try() { "$@" >/dev/null; echo -n "$? "; }
		try pmu_write_cycles cylces; try pmu_write_cycles r-1; try pmu_write_cycles r
		try pmu_task_ipc 5; try pmu_why_errno -x; try pmu_func_cost a b
		try pmu_func_cost no_such_function; try pmu_func_cost vfs_mkdir'
	same "$out" "2 2 2 2 2 2 1 1 "
	has "$err" "cannot make sense of 'cylces'"
	has "$err" 'cannot probe no_such_function'
	has "$err" 'never called vfs_mkdir'
}

slow_test_offline_cpu() {
	SMP=3,maxcpus=8 expect 0 guest "echo 0 >/sys/devices/system/cpu/cpu1/online
		$TOP/scripts/guest/samples.sh"
	has "$out" '^  1  <offline>'
	has "$out" '^  2  [1-9]'
}

# each_fails PREFIX REGEX: every sample exits 1, prints nothing and says why.
each_fails() {
	local sample

	expect 0 guest "for sample in ${samples[*]}; do $1 \$sample; echo -n \"\$? \"; done"
	same "$out" "1 1 1 1 1 "
	for sample in "${samples[@]}"; do
		has "$(grep -A 2 "^$sample: cannot open" <<<"$err")" "$2"
	done
}

test_without_a_pmu() {
	PMU=off each_fails "" 'found no PMU'
	has "$err" 'pmu=on'
	PMU=off expect 2 make -C "$TOP" run
}

slow_test_without_root() {
	# The checkout may be in a directory that only root can enter.
	each_fails "cp $BIN/\$sample /run; PATH=/run:\$PATH \
		setpriv --reuid=65534 --inh-caps=-all" 'Run this as root'
}

test_bpftool_dumps_the_map() {
	# bpfpmu keeps a map with each CPU's event for as long as its command runs.
	expect 0 guest 'bpftool map create /sys/fs/bpf/m type perf_event_array key 4 value 4 \
			entries 1 name empty && bpftool map dump pinned /sys/fs/bpf/m &&
		bpfpmu func --raw -e instructions vfs_write -- bpftool map dump name event0'
	has "$out" '^Found 0 elements'
	has "$out" '^Found 2 elements'
}

check_all
