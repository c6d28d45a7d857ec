#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters under its second name

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool
bpftool map create $PIN type array key 4 value 4 entries 1 name foreign

start_session -e $EVENT
first=$(entries ${PIN}_*)
shares 100 -- bash -c "$(calls 100)"
says "Leaving it alone"
[ "$(entries ${PIN}_*)" = "$first" ] || fail "the two sessions have two leaders"

rm ${PIN}_*
if perf stat --bpf-counters --bpf-attr-map $PIN -e $EVENT -- true 2>"$tmp/err"; then
	fail "it has gone on without the map that was named"
fi
says "another shape"
[ "$(echo $PIN*)" = $PIN ] || fail "it has pinned another map"
