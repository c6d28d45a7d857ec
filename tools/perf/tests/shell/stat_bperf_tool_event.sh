#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of an event that perf counts itself

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

run_stat --bpf-counters -e duration_time -- sleep 0.1
((count >= 100000000)) || fail "the duration is $count"
[ ! -e $PIN ] || fail "it has looked for a leader"
