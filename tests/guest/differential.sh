#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# Random map operations and helper calls give the same results on stock and on ours,
# but for the two differences that the manual has: user space can look a slot up, and every
# type of program can read a counter.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/suite.sh"

KERNEL=stock "$TOP/scripts/build/kernel.sh" >/dev/null
cd "$WORK"

for kernel in stock release; do
	KERNEL=$kernel TIMEOUT=1500 guest 'set -e; kernel='$kernel'
		export UMASK_ID=$(</sys/kernel/tracing/events/syscalls/sys_enter_umask/id)
		for seed in 1 2 3; do differential 3000 $seed >/run/root$seed; done
		echo 0 >/proc/sys/kernel/unprivileged_bpf_disabled
		cp $(which differential) /run
		setpriv --reuid=65534 /run/differential 2000 4 >/run/nobody
		for run in root{1,2,3} nobody; do cp /run/$run $run.$kernel; done'
done

# The lines of bpf_perf_event_read() and bpf_perf_event_read_value(), less their last field.
READS='^helper [0-9]+ (22|55)'

alike() {
	local gain=

	[ "$1" = nobody ] || gain="s/($READS) 0$/\1 1/"
	diff <(sed -E "/^lookup/d; $gain" "$1.stock") <(grep -v ^lookup "$1.release")
	lacks "$(<"$1.stock")" '^lookup 0'
	has "$(<"$1.release")" '^lookup 0'
}

test_each_result_occurs() {
	local result few='[1-9][0-9]?'

	for result in 'update '{0,-7,-9,-22,-95} 'delete '{0,-2} 'create \S+ '{0,-22} 'nest 0' \
		'call'{0,1,2}' '{-2,-16,-22,0,"$few",1000} 'call0 -7' 'call3 0 '{"$few",1000} \
		'call4 -22' 'call5 -95'; do
		has "$(cat root?.release)" "^$result( |$)"
	done
}

check_all
for run in root1 root2 root3 nobody; do
	check "$run" alike $run
done
