#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters beside a session with -C

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2
need bpftool
start_session -e $EVENT -C 0
first=$(entries $PIN)

shares 100 -- taskset -c 1 bash -c "$(calls 100)"
[ "$(entries $PIN)" = "$first" ] || fail "the two sessions have two leaders"
