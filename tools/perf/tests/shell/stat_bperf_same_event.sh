#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of one event in two encodings

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool

# leaders COUNT FIRST SECOND: those that two sessions of these events have.
leaders() {
	rm -f $PIN
	start_session -e "$2"
	run_stat --bpf-counters -e "$3" -- true
	[ "$(entries $PIN | wc -l)" = "$1" ] || fail "$2 and $3 have not $1 leaders"
	kill $!
	wait $! || true
}

leaders 1 $EVENT:H $EVENT:GH
leaders 2 cs:u cs:k

[ -e /sys/bus/event_source/devices/cpu/events/branch-instructions ] ||
	skip "no PMU named cpu counts branches"

# Only sysfs says whether there is KVM.
mount -t tmpfs none /sys/class/misc
leaders 1 branches:H cpu/branch-instructions/GH
leaders 2 branches:H cpu/instructions/H
mkdir /sys/class/misc/kvm
leaders 1 branches:H cpu/branch-instructions/H
leaders 2 branches:H branches:GH
