#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with a gap in the possible CPUs

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

echo "$(<$CPUS/possible),4000" >"$tmp/possible"
mount --bind "$tmp/possible" $CPUS/possible
counts 100 -- bash -c "$(calls 100)"
says "differ on the number of CPUs"
