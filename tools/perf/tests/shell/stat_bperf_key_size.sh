#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with the map of another release

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool

for size in 256 128; do
	rm -f $PIN
	bpftool map create $PIN type hash key $size value 8 entries 16 name other
	shares 100 -- bash -c "$(calls 100)"
	read -r -a key <<<"$(entries $PIN)"
	# After the word "key" and the type comes attr.size, in either byte order.
	((${#key[@]} && (key[5] + key[8] + (key[6] + key[7]) * 256) == size)) ||
		fail "the map has no key of size $size"
done

# config3 starts at byte 128.
run_stat --bpf-counters -e software/config=3,config3=1/ -- true
says "too old"
