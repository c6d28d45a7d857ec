#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make run" runs in the guest: every sample, even after one has failed.

status=0
for sample in pmu_write_cycles pmu_func_cost pmu_task_ipc pmu_why_errno; do
	printf '\n$ %s\n' $sample
	$sample 2>&1 || status=1
done
exit $status
