#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record --gate

set -eu

skip() {
	echo "Skipping: $*"
	exit 2
}

fail() {
	echo "Failed: $*"
	cat "$tmp/err"
	exit 1
}

# calls COUNT COMMAND: shell code that runs a builtin so often.
calls() {
	echo "for ((i = 0; i < $1; i++)); do $2; done"
}

# gives REGIONS SAMPLES SCRIPT ARGUMENT...: sampling each umask(), which is exact.
gives() {
	local samples

	perf record -BN --no-bpf-event -e syscalls:sys_enter_umask -o "$tmp/data" "${@:4}" -- \
		"$BASH" -c "$3" 2>"$tmp/err" >/dev/null || {
		! grep -q "no sample gates" "$tmp/err" || skip "the kernel has no sample gates"
		fail "perf record ${*:4} has failed"
	}
	grep -q "saw $1 regions (0 unbalanced" "$tmp/err" || fail "there are not $1 regions"
	perf script -i "$tmp/data" -F event >"$tmp/samples" || fail "perf script has failed"
	samples=$(wc -l <"$tmp/samples")
	[ "$samples" = "$2" ] || fail "${*:4} gives $samples samples, not $2"
}

[ "$(id -u)" = 0 ] || skip "this takes root"
perf check feature -q bpf_skeletons || skip "perf has no BPF skeletons"
[ -d /sys/kernel/tracing/events/syscalls ] || skip "there are no system call tracepoints"
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

outside=$(calls 100 "umask 022")
gives 1 7 "$outside; cd /; $(calls 7 "umask 022"); kill -0 \$\$; $outside" \
	--gate-begin syscalls:sys_enter_chdir --gate-end syscalls:sys_enter_kill
gives 5 0 "$outside; $(calls 5 echo)" --gate ksys_write

# bash exports its builtins.
nm -D "$BASH" | grep -qw umask_builtin || skip "bash has no symbols"
gives 100 100 "$outside" --gate "$BASH:umask_builtin"
gives 5 0 "$outside; $(calls 5 echo)" --gate "$BASH:echo_builtin"
