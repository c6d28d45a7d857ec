#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record beside what makes and frees kernel code: modules, ftrace and bpfpmu.
# shellcheck disable=SC2317 # the guest runs them
. "$(dirname "$0")/../lib/tool.sh"

inside_recording() {
	bpfpmu func --raw -e cs -o /dev/null vfs_read vfs_write -- \
		perf record -a -e cycles -c 10000000 -N -o perf.data -- bash -ec '
		bpfpmu stat -e cs -o /dev/null -- true
		insmod release/subject.ko
		echo vfs_open >/sys/kernel/tracing/set_ftrace_filter
		echo function >/sys/kernel/tracing/current_tracer
		echo nop >/sys/kernel/tracing/current_tracer
		rmmod subject
		echo 0 >/sys/devices/system/cpu/cpu1/online
		echo 1 >/sys/devices/system/cpu/cpu1/online'
	perf script -i perf.data -F comm >samples
}

test_the_recording_survives() {
	build_module release
	guest "$(script_of inside_recording)"
	has "$(<samples)" bpfpmu
}

record_new_code() {
	perf record -a -e dummy -N -o code.data -- \
		bpfpmu func --raw -e cs -o /dev/null vfs_read vfs_write -- true
	perf script -D -i code.data | grep -o 'PERF_RECORD_KSYMBOL .*' >symbols
}

# The JIT packs trampolines between programs.
test_no_bpf_symbol_overlaps_another() {
	local -A ends
	local start length flags other

	guest "$(script_of record_new_code)"
	has "$(<symbols)" 'name bpf_trampoline'
	while read -r _ _ start _ length _ _ _ flags _; do
		start=$((0x$start))
		unset "ends[$start]"
		((flags == 0)) || continue
		for other in "${!ends[@]}"; do
			((start + length <= other || ends[$other] <= start))
		done
		ends[$start]=$((start + length))
	done <symbols
}

check_all
