#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters while its map stays locked

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need flock
exec 9>>/run/perf_attr_map.lock
flock 9

counts 100 -- bash -c "$(calls 100)"
says "stays locked"
