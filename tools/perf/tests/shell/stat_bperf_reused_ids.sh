#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --bpf-counters with a stale entry

# shellcheck source=lib/bperf.sh
. "$(dirname "$0")/lib/bperf.sh"

need bpftool
shares 0 -- true
stale=$(entries $PIN)

# Its link id comes to be that of another event's leader.
start_session -e cs
read -r -a live <<<"$(entries $PIN | grep -vF "${stale% value*}" | sed 's/.* value//')"
# shellcheck disable=SC2086
bpftool map update pinned $PIN ${stale% value*} value "${live[@]::4}" 0 0 0 0

shares 100 -- bash -c "$(calls 100)"
