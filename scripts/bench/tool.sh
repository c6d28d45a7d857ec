#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest: how "bpfpmu func" scales, in the format of pmu_bench.
set -eu

# Without those that never return, or are unsafe to probe.
mapfile -t functions < <({
	echo __x64_sys_read
	grep -E '^(vfs|do|ksys|__x64_sys|tcp|inet)_' /sys/kernel/tracing/available_filter_functions |
		sort | uniq -u | grep -v -e '\.' -e '^__x64_sys_read$' -e exit -e dead -e idle
} | head -n 1000)

# The process's peak, and what its maps have locked, in KiB.
memory() {
	# It opens and closes files as it looks for other tracers.
	cat "/proc/$1/status" "/proc/$1"/fdinfo/* 2>/dev/null |
		awk '/^VmHWM:/ { sum += $2 } /^memlock:/ { sum += $2 / 1024 } END { printf "%d\n", sum }'
}

for times in 1 10; do
	start=${EPOCHREALTIME/./}
	exec 3< <(exec bpfpmu func -x, -I 500 -o /run/rows "${functions[@]}" 2>&1)
	tool=$!
	said=
	until [[ $said == *attached* ]]; do
		read -r -u 3 line || { echo "$said" >&2; exit 1; }
		said+=$line$'\n'
	done
	if [ $times = 1 ]; then
		echo "milliseconds func_attach $(((${EPOCHREALTIME/./} - start) / 1000))"
		echo "count func_functions ${#functions[@]}"
	fi

	dd if=/dev/zero of=/dev/null bs=1 count=$((times * 5000)) status=none
	sleep 1
	echo "kibibytes func_memory_x$times $(memory $tool)"
	kill -INT $tool
	wait $tool
	awk -F, -v name=func_calls_x$times '$2 == "\"__x64_sys_read\"" && $5 == "\"cycles\"" {
		calls += $3 } END { print "count", name, calls }' /run/rows
done
