# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In a guest: running many sessions of bpfpmu stat or perf stat at once.
set -eu

sessions=()
mkfifo /run/end /run/go
exec 7<>/run/go 8<>/run/end
: >/run/started

# start_sessions COUNT NAME COMMAND...: the results go to NAME.N, and the messages to
# NAME.N.err.  Returns when all are counting.
start_sessions() {
	local i session

	for ((i = 0; i < $1; i++)); do
		"${@:3}" -o "$2.${#sessions[@]}" -- sh -c 'echo >>/run/started; read -r line' \
			</run/end 2>"$2.${#sessions[@]}.err" &
		sessions+=($!)
	done
	until (($(wc -l </run/started) == ${#sessions[@]})); do
		for session in "${sessions[@]: -$1}"; do
			kill -0 "$session" || { cat "$2".*.err >&2; exit 1; }
		done
		sleep 0.3
	done
}

# A perf that was killed has left its command behind, which takes a line too.  A bpfpmu has not.
end_sessions() {
	local session

	printf '\n%.0s' "${sessions[@]}" >&8
	for session in "${sessions[@]}"; do
		wait "$session" || [ $? = 137 ]
	done
	while read -r -t 0.1 -u 8; do :; done
	sessions=()
	: >/run/started
}

# Give each cgroup perf's controller, as on a machine where some other controller is enabled.
# It gets there when it comes back from v1.
enable_perf_controller() {
	mkdir /run/v1
	mount -t cgroup -o perf_event none /run/v1
	umount /run/v1
	until grep -q '^perf_event\s0\s' /proc/cgroups; do
		sleep 0.1
	done
}

# Start a process, $target, that waits for run_target and then loops.
start_target() {
	sharing loop_when_told "$1" </run/go &
	target=$!
	until [[ $(<"/proc/$target/stat") = *'(sharing) S'* ]]; do
		sleep 0.1
	done
}

run_target() {
	echo >&7
	wait "$target"
}
