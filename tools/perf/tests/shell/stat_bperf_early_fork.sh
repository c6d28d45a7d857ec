#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters of a child that is older than --delay

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

shares 100 -D 3000 -- bash -c "
	(until grep -q enabled $tmp/err; do sleep 0.2; done; $(calls 100)); true"
