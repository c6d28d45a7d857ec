# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the tests of perf stat --bpf-counters share.  Each runs in a mount namespace
# whose only bpffs is empty, and counts a system call, which is exact without a PMU.

set -eu

EVENT=syscalls:sys_enter_umask
PIN=/sys/fs/bpf/perf_attr_map
CPUS=/sys/devices/system/cpu

skip() {
	echo "Skipping: $*"
	exit 2
}

fail() {
	echo "Failed: $*"
	cat "$tmp/out" "$tmp/err"
	exit 1
}

need() {
	command -v "$1" >/dev/null || skip "there is no $1"
}

# need_cpus COUNT: that many, of which CPU 1 can go offline.
need_cpus() {
	if [[ $(<$CPUS/online) != 0-* ]] || (($(nproc) < $1)) || [ ! -w $CPUS/cpu1/online ]; then
		skip "this takes $1 CPUs and hotplug"
	fi
	trap 'echo 1 >$CPUS/cpu1/online; clean_up' EXIT
}

clean_up() {
	local job

	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || true
	done
	wait
	rm -rf "$tmp"
}

# calls COUNT: shell code that makes the system call so often.
calls() {
	echo "for ((i = 0; i < $1; i++)); do umask 022; done"
}

# run_stat ARGUMENT...: leaves the first event's count in $count.
run_stat() {
	perf stat -x, -o "$tmp/out" "$@" 2>"$tmp/err" || fail "perf stat $* has failed"
	count=$(awk -F, 'NF > 2 { print $1; exit }' "$tmp/out")
}

# counts COUNT ARGUMENT...
counts() {
	run_stat --bpf-counters -e "$EVENT" "${@:2}"
	[ "$count" = "$1" ] || fail "the count is $count, not $1"
}

# The same, and through a shared counter.
shares() {
	counts "$@"
	! grep -q privately "$tmp/err" || fail "the counter was not shared"
}

says() {
	grep -q -- "$1" "$tmp/err" || fail "no message has \"$1\""
}

# cannot_use WHY ARGUMENT...: perf has to do without something, and says so.
cannot_use() {
	counts 100 "${@:2}" -- bash -c "$(calls 100)"
	says "$1"
}

# entries MAP: the key and the value of each, a line apiece, as bpftool takes them.
entries() {
	bpftool -j map dump pinned "$1" | grep -o '"key":[^}]*' | tr -s '":,[]' ' ' || true
}

# Leave a session of these arguments running.
start_session() {
	rm -f "$tmp/ready"
	perf stat --bpf-counters -o /dev/null "$@" -- \
		sh -c ": >$tmp/ready; while kill -0 \$PPID; do sleep 0.5; done" 2>/dev/null &
	until [ -e "$tmp/ready" ]; do
		kill -0 $! || fail "a session has not started"
		sleep 0.1
	done
}

[ "$(id -u)" = 0 ] || skip "this takes root"
[ -n "${BPERF_TEST_UNSHARED:-}" ] || BPERF_TEST_UNSHARED=1 exec unshare -m bash "$0"
perf check feature -q bpf_skeletons || skip "perf has no BPF skeletons"
[ -d /sys/kernel/tracing/events/${EVENT/://} ] || skip "there is no $EVENT"

umount -a -l -t bpf
mount -t bpf none /sys/fs/bpf
tmp=$(mktemp -d)
touch "$tmp/out" "$tmp/err"
trap clean_up EXIT
