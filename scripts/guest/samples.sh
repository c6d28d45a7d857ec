#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make run" runs in the guest: every sample and then bpfpmu, even after one
# has failed.

status=0
show() {
	printf '\n$ %s\n' "$*"
	"$@" 2>&1 || status=1
}

# Show a command that is meant to fail, and to print a line that matches $1.
show_failure() {
	printf '\n$ %s\n' "${*:2}"
	"${@:2}" 2>&1 | tee /run/output
	grep -q "$1" /run/output || status=1
}

show pmu_write_cycles
show pmu_func_cost
show pmu_task_ipc
if [ "$HOSTTYPE" = x86_64 ]; then
	show pmu_why_errno
else
	show_failure 'records no branches' pmu_why_errno
fi
show pmu_write_profile

show bpfpmu stat --per-process -- sh -c "seq 100000 | wc -l"
show bpfpmu func ksys_write vfs_write -- dd if=/dev/zero of=/dev/null count=1000 status=none
[ "$HOSTTYPE" != x86_64 ] ||
	show_failure ^EPERM bpfpmu why prlimit64 -- prlimit --nofile=2000000
exit $status
