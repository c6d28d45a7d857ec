#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of events with different CPUs

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2

# duration_time has one CPU.
shares 100 -C 0,1 -e duration_time -- taskset -c 1 bash -c "$(calls 100)"
