#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make run" runs in the guest: every sample and then bpfpmu, even after one
# has failed.

status=0
show() {
	printf '\n$ %s\n' "$*"
	"$@" 2>&1 || status=1
}

for sample in pmu_write_cycles pmu_func_cost pmu_task_ipc pmu_why_errno pmu_write_profile; do
	show $sample
done

show bpfpmu stat --per-process -- sh -c "seq 100000 | wc -l"
show bpfpmu func ksys_write vfs_write -- dd if=/dev/zero of=/dev/null count=1000 status=none

# Its status is that of the command, which is meant to fail.
why='bpfpmu why do_prlimit -- prlimit --nofile=2000000'
printf '\n$ %s\n' "$why"
$why 2>&1 | tee /tmp/why
grep -q '^EPERM' /tmp/why || status=1
exit $status
