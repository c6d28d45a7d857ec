#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters on another bpffs

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

other="$tmp/other bpffs"
mkdir "$other"
mount -t bpf none "$other"
trap 'umount -l "$other"; clean_up' EXIT

shares 0 -- true
[ -e $PIN ] || fail "the usual mount does not come first"

umount /sys/fs/bpf
shares 100 -- bash -c "$(calls 100)"
[ -e "$other/perf_attr_map" ] || fail "the other mount has no map"

mount -t bpf none /sys/fs/bpf
shares 0 -- true
[ ! -e $PIN ] || fail "it has not found the map on the other mount"
