#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters in a PID namespace

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

perf() {
	unshare --pid --fork --mount-proc "$(type -P perf)" "$@"
}

counts 100 -- bash -c "$(calls 100)"
says "PID namespace"
