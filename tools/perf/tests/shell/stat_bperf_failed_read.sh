#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters when the event cannot be read

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need_cpus 2

# Both events end as their CPU goes offline.  The shared one's last difference is 1.
mkfifo "$tmp/fifo"
run_stat -C 1 -e cs:Db,cs:D -- bash -c "
	naps() {
		taskset -p -c 1 \$\$ >/dev/null
		for ((i = 0; i < \$1; i++)); do read -r -t 0.002 <>$tmp/fifo; done
	}
	naps 200
	echo 0 >$CPUS/cpu1/online
	echo 1 >$CPUS/cpu1/online
	naps 2000; true"
plain=$(awk -F, 'NF > 2 { count = $1 } END { print count }' "$tmp/out")
((count >= 200 && count < plain + 500)) || fail "it has counted $count of $plain"
