#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with --repeat

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

shares 100 -r 3 -- bash -c "$(calls 100)
	grep -l ^link_type /proc/\$PPID/fdinfo/* | wc -l >>$tmp/links"
[ "$(sort -u "$tmp/links" | wc -l)" = 1 ] || fail "the runs have these links: $(<"$tmp/links")"
