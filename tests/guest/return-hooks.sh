#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's supply of return hooks for an fprobe, which the backport has a patch for.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/suite.sh"

# Kernel functions are probed from "probe" to "unprobe".  Threads sleep in one from "doze" to "wake".
readonly STEPS='set -e; cd /sys/kernel/tracing
	probe() {
		printf "f:hooks/%s %s%%return\n" call __x64_sys_readv inner vfs_readv >dynamic_events
		echo 1 >events/hooks/enable
	}
	unprobe() { echo 0 >events/hooks/enable; echo >dynamic_events; }
	doze() { coproc sleepers "$1"; sleepers=$COPROC_PID; read -r -u "${COPROC[0]}"; }
	wake() { local fd=${COPROC[1]}; exec {fd}>&-; wait "$sleepers"; }
	returns() { grep -c " call: " trace || true; echo >trace; }'

# The second round starts with the lists as the first has left them.
test_no_return_is_missed_however_many_threads_sleep() {
	local threads=1000

	! full || threads=5000
	expect 0 guest "$STEPS; probe; doze $threads; wake; returns; doze 200; wake; returns"
	same "$out" "$threads"$'\n200'
}

test_a_probe_can_go_while_its_calls_sleep() {
	expect 0 guest "$STEPS; probe; doze 300; unprobe; sleep 0.3; probe; wake; returns
		sleep 0.3; doze 300; wake; returns; unprobe"
	same "$out" $'0\n300'
}

check_all
