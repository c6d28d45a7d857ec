#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with one follower too many

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

events=$EVENT
for _ in {1..37}; do
	events+=,$EVENT
done
cannot_use "all the followers" --no-inherit -e "$events"
[ "$(grep -c '^100,' "$tmp/out")" = 39 ] || fail "not all have counted 100"
