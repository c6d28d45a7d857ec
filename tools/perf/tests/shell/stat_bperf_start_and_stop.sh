#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters from the start to the end only

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2
need chrt
taskset -p -c 0 $$ >/dev/null

# Nothing switches this task out between its two sets of calls.
for delay in 500 2000 8000; do
	rm -f "$tmp/late"
	run_stat --bpf-counters -e $EVENT -D $delay -- taskset -c 1 chrt -f 1 bash -c "
		enabled() { mapfile lines <$tmp/err; [[ \${lines[*]} = *enabled* ]]; }
		$(calls 100)
		! enabled || : >$tmp/late
		until enabled; do :; done
		$(calls 7)"
	[ -e "$tmp/late" ] || break
done
[ "$count" = 7 ] || fail "it has counted $count of 7"

# Nor this one, after its only set.
mkfifo "$tmp/go" "$tmp/done"
taskset -c 1 chrt -f 1 bash -c "read -r <$tmp/go; $(calls 100)
	echo 1<>$tmp/done; while :; do :; done" &
shares 100 -C 1 -- bash -c "exec <>$tmp/done; echo >$tmp/go; read -r"
