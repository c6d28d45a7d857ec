#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters runs its leader with interrupts off

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2
[ -d /sys/kernel/tracing/events/csd ] || skip "there are no csd tracepoints"

# Each BPF_PROG_TEST_RUN, which is command 10, must go to another CPU.
run_stat -e syscalls:sys_enter_bpf --filter 'cmd == 10' \
	-e csd:csd_queue_cpu --filter 'func.function == __bpf_prog_test_run_raw_tp' -- \
	perf stat --bpf-counters -e cs -a -o /dev/null -- true
((count > 0)) || fail "the leader was not run"
[ "$(grep -c "^$count," "$tmp/out")" = 2 ] || fail "not all of $count runs were IPIs"
