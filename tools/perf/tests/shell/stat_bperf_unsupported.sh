#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of an event that does not open

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

run_stat --bpf-counters -e software/config=999/ -- true
says "does not open"
[ "$count" = "<not supported>" ] || fail "the count is $count"
