#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of an event that does not open

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool
run_stat --bpf-counters -e software/config=999/,cs -- true
[ "$count" = "<not supported>" ] || fail "the count is $count"
[ "$(entries $PIN | wc -l)" = 1 ] || fail "it has published a leader for it"
says "does not open"
