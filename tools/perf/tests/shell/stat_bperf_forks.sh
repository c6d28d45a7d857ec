#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters follows forks

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

family="$(calls 1); ($(calls 10); ($(calls 100)); true); true"
shares 111 -- bash -c "$family"
shares 1 --no-inherit -- bash -c "$family"
