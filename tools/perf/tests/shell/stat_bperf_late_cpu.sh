#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with a CPU that comes online

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2
echo 0 >$CPUS/cpu1/online
start_session -e $EVENT

shares 0 -- sh -c "echo 1 >$CPUS/cpu1/online"
says "not counted on CPU 1"

# The first session still has its leader, which lacks that CPU.
shares 100 -- taskset -c 1 bash -c "$(calls 100)"
