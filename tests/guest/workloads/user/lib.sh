# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the scripts beside this one, which run in the guest.
set -eu

# func NAME ARGUMENT...: leaves NAME.json, and the standard error in NAME.err.
func() {
	bpfpmu func -e instructions:u --json -o "$1.json" "${@:2}" 2>"$1.err" ||
		{ cat "$1.err" >&2; return 1; }
}

# gate NAME ARGUMENT...: leaves NAME.data and NAME.err.
gate() {
	perf record -BN --no-bpf-event --synth=mmap -e instructions:u -c 20000 -o "$1.data" \
		"${@:2}" 2>"$1.err" || { cat "$1.err" >&2; return 1; }
}

# refused NAME COMMAND...: it must fail.
refused() {
	if "${@:2}" 2>"$1.err"; then
		echo "this did not fail: ${*:2}" >&2
		return 1
	fi
}

# wait_for TEXT FILE: until the last background job has written that.
wait_for() {
	until grep -qs "$1" "$2"; do
		kill -0 $!
		sleep 0.1
	done
}

# A copy of libc that nothing else maps, for the programs that are told of it.
private_libc() {
	mkdir -p /run/lib
	cp /lib/x86_64-linux-gnu/libc.so.6 /run/lib
}
