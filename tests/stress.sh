#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every call from every context, while events, maps, probes, CPUs and tasks come and go.
# STRESS_SECONDS and STRESS_SEED change the run.
. "$(dirname "$0")/lib.sh"

export KERNEL=debug SMP=4
seconds=${STRESS_SECONDS:-600}
need_number STRESS_SECONDS "$seconds" 1 86400
need_number STRESS_SEED "${STRESS_SEED:=1}" 1 999999999

# Afterwards the PMU and the LBR must still work.
TIMEOUT=$((seconds + 1200)) kselftests "stress $seconds $STRESS_SEED" batch_test snapshot_test
