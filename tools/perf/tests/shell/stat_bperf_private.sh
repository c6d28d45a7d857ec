#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters when it cannot share

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

# Each is a follower, and the last is one too many.
events=$EVENT
for _ in {1..37}; do
	events+=,$EVENT
done
counts 100 -e "$events" -- bash -c "$(calls 100)"
says "all the followers"
[ "$(grep -c '^100,' "$tmp/out")" = 39 ] || fail "not all have counted 100"

umount /sys/fs/bpf
counts 100 -- bash -c "$(calls 100)"
says "Counting privately"
