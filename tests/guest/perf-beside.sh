#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record beside what makes and frees kernel code: modules, ftrace and bpfpmu.
# shellcheck disable=SC2317 # the guest runs them
. "$(dirname "$0")/../lib/tool.sh"

# The kernel tells perf that a BPF trampoline is a page long, though it packs trampolines
# between programs.  So in perf's maps, one overlaps the program after it.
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

check_all
