#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# Every call from every context, while events, maps, probes, CPUs and tasks come and go.
# STRESS_SECONDS and STRESS_SEED change the run.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/suite.sh"

export SMP=4
seconds=${STRESS_SECONDS:-600}
need_number STRESS_SECONDS "$seconds" 1 86400
need_number STRESS_SEED "${STRESS_SEED:=1}" 1 999999999
KERNEL=kasan "$TOP/scripts/build/kernel.sh" >/dev/null
export TIMEOUT=$((seconds + 1800))

# Let allocations that may sleep fail too, and without a backtrace.
faults='for kind in failslab fail_page_alloc; do
	echo N >/sys/kernel/debug/$kind/ignore-gfp-wait && echo 0 >/sys/kernel/debug/$kind/verbose
done'

# kmemleak reports only what is five seconds old, and unchanged since the scan before.
leaks='for scan in 1 2 3; do sleep 6; echo scan >/sys/kernel/debug/kmemleak || exit; done
	sed "s/^/# /" /sys/kernel/debug/kmemleak | grep . && printf "not "; echo "ok - no leak"'

# Afterwards the PMU and the LBR must still work.
afterwards=("batch_test -t events_of_each_class -t multiplexed"
	"snapshot_test -t filters -t in_the_overflow_handler")

echo "# with KASAN, kmemleak and failing allocations"
KERNEL=kasan kselftests "$faults" "stress $seconds $STRESS_SEED starve" "${afterwards[@]}" "$leaks"

# Without them each thread takes ten times the steps, and meets more races.
echo "# the debug kernel"
KERNEL=debug kselftests "stress $(((seconds + 3) / 4)) $STRESS_SEED" "${afterwards[@]}"
