#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of 17 events in turn

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool

# The software PMU ignores config1, but it makes another key.
for i in {1..16}; do
	run_stat --bpf-counters -e "software/config=3,config1=$i/" -a -- true
done
shares 100 -- bash -c "$(calls 100)"
[ "$(entries $PIN | wc -l)" = 1 ] || fail "dead entries are left"
