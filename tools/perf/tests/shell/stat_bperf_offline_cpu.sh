#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with a CPU offline

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 3
echo 0 >$CPUS/cpu1/online
shares 100 -- taskset -c 2 bash -c "$(calls 100)"
