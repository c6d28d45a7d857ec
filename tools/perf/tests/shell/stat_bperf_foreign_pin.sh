#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with something else at its pin

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool
start_session -e cs
size=$(bpftool map show pinned $PIN | sed -n 's/.*key \([0-9]*\)B.*/\1/p')
link=$(sed -n 's/^link_id:\s*//p' /proc/$!/fdinfo/* | head -n 1)

rm $PIN
bpftool map create $PIN type lru_hash key "$size" value 8 entries 16 name foreign
cannot_use "$PIN is a map of another shape"
[ -z "$(entries $PIN)" ] || fail "the map was written to"

rm $PIN
bpftool link pin id "$link" $PIN
cannot_use "$PIN is not a map"
bpftool link show pinned $PIN | grep -q "^$link:" || fail "the link is not there"
