#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters without a bpffs

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

umount /sys/fs/bpf
cannot_use "Counting privately"
