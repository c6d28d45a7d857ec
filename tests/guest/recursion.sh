#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Probes on the functions that probes call.  Without the series' fixes, the stack overflows.
# shellcheck disable=SC2016,SC2317 # the guest runs them
. "$(dirname "$0")/../lib/tool.sh"

# Prints each function that has taken a probe, and returned through it.
inside_return_probes() {
	local kind name

	cd /sys/kernel/tracing
	for kind in r f; do
		for name in rcu_read_lock_{any_,sched_,bh_,}held rcu_lockdep_current_cpu_online \
			rcu_is_watching debug_lockdep_rcu_enabled lock_is_held_type; do
			echo "$kind:loop/$name $name%return" >>dynamic_events 2>/dev/null || true
		done
		# Another probe's returns bring in the code under test.
		echo "$kind:loop/other vfs_read%return" >>dynamic_events
		for name in events/loop/*/; do
			echo "common_pid == $$" >"$name/filter"
		done
		echo 1 >events/loop/enable
		read -r _ </proc/version
		echo 0 >events/loop/enable
		grep -o ': [a-z_]*: (' trace | tr -d ':( ' | sort -u | sed "s/^/$kind /"
		echo >dynamic_events
		echo >trace
	done
}

test_return_probes_on_the_checks_of_rcu() {
	KERNEL=debug expect 0 guest "$(script_of inside_return_probes)"
	has "$out" '^r other$'
	has "$out" '^f other$'
	# Later kernels have made it notrace.
	[ "$DEBUG_BASE" != "$OLDER" ] || has "$out" '^r rcu_read_lock_any_held$'
}

# An expedited grace period has RCU wait for whichever task is in a read section.
inside_slow_unlock() {
	echo 1 >/sys/kernel/rcu_expedited
	perf record -BN --no-bpf-event --synth=no -a -o /run/data --gate rcu_read_unlock_special -- \
		sh -c 'for i in 1 2 3 4 5; do
			find /proc/1/ >/dev/null 2>&1 & unshare -m true; wait
		done'
}

# The debug kernel has the function inlined.
test_a_trampoline_on_the_slow_path_of_rcu_read_unlock() {
	APPEND=preempt=full expect 234 guest "$(script_of inside_slow_unlock)"
	has "$err" "Cannot probe the kernel function 'rcu_read_unlock_special'"
}

check_all
