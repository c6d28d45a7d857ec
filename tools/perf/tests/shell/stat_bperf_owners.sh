#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with the pin of another user

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

shares 0 -- true
chown 65534 $PIN
shares 100 -- bash -c "$(calls 100)"
says "$PIN belongs to another user"

rm $PIN*
chown 65534 /sys/fs/bpf
cannot_use "/sys/fs/bpf belongs to another user"
[ ! -e $PIN ] || fail "it has pinned a map there"
