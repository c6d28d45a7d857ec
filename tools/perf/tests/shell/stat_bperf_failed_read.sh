#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters when the event cannot be read

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2

# Both events end as their CPU goes offline.  The shared one's last difference is 1.
run_stat -C 1 -e cs:Db,cs:D -- bash -c "
	echo 0 >$CPUS/cpu1/online
	echo 1 >$CPUS/cpu1/online
	mkfifo $tmp/fifo
	taskset -p -c 1 \$\$ >/dev/null
	for i in {1..1000}; do read -r -t 0.001 <>$tmp/fifo; done; true"
plain=$(awk -F, 'NF > 2 { count = $1 } END { print count }' "$tmp/out")
((count < plain + 500)) || fail "it has counted $count of $plain"
