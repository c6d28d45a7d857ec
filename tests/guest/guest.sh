#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make guest": what comes out of a guest, and how it fails.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/suite.sh"

test_output_is_the_commands_alone() {
	expect 0 make -f "$TOP/Makefile" guest CMD='x="a  b"; echo "$x" $(nproc); echo c >/dev/stderr' SMP=3
	same "$out" "a  b 3"
	same "$err" c
}

test_status_files_and_leftovers() {
	mkdir "$WORK/a,b"
	cd "$WORK/a,b"
	echo in >input
	APPEND=marker=1 expect 42 guest 'sleep 1000 & cat input >output; seq 100000
		grep -q marker=1 /proc/cmdline && ! touch /usr/x && [ "$(ls /sys/class/net)" = lo ] &&
		exit 42'
	same "$(<output)" in
	same "$(digest <<<"$out")" "$(seq 100000 | digest)"
}

test_hang() {
	TIMEOUT=20 expect 124 guest 'sleep 1000'
	has "$err" 'after 20 s'
}

test_panic() {
	expect 125 guest 'echo c >/proc/sysrq-trigger'
	has "$err" 'kernel panicked'
}

test_silence() {
	expect 125 guest 'echo o >/proc/sysrq-trigger; sleep 1000'
	has "$err" 'without reporting an exit status'
}

test_splat() {
	expect 125 guest 'echo "<4>WARNING: CPU: 0 PID: 1 at nowhere" >/dev/kmsg'
	has "$err" 'reported a fault'
	has "$err" 'at nowhere'
}

test_bad_variables() {
	local setting

	for setting in KERNEL=relase SMP=0 SMP=9 SMP=two PMU=no ACCEL=xen TIMEOUT=1m JOBS=0; do
		expect 2 make -C "$TOP" guest CMD=true "$setting"
		has "$err" "^error: $setting is "
	done
}

test_image_prints_only_a_path() {
	expect 0 make -s -C "$TOP" image
	same "$out" "$(kernel_dir release)/arch/x86/boot/bzImage"
	[ -s "$out" ]
}

check_all
