#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters while a user has locked an anonymous file

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need python3
mkfifo "$tmp/locked"
python3 -S -c 'import fcntl, select, sys, time
anonymous = select.epoll()
fcntl.flock(anonymous, fcntl.LOCK_EX)
open(sys.argv[1], "w").close()
time.sleep(120)' "$tmp/locked" &
cat "$tmp/locked"

shares 100 -- bash -c "$(calls 100)"
