# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tests of "bpfpmu func" that hold on every kernel.
. "$(dirname "${BASH_SOURCE[0]}")/tool.sh"

# func NAME ARGUMENTS COMMAND: a command for the guest, which leaves NAME.json.
func() {
	echo "bpfpmu func --json -o $1.json $2 -- bash -c \"$3\" 2>$1.err ||
		{ cat $1.err; exit 1; }"
}

# in_background NAME ARGUMENTS: likewise, and goes on once the probes are attached.
in_background() {
	echo "bpfpmu func --json -o $1.json $2 2>$1.err &
		until grep -qs attached $1.err; do kill -0 \$!; sleep 0.1; done"
}

test_known_lengths() {
	local leaf six outer kernel='-e instructions' user='-e instructions:u'

	with_module "$(func alone "$kernel subject_leaf" 'scenario leaf 20')
		$(func first "$kernel subject_leaf" 'for task in {1..10}; do (scenario leaf 1); done')
		$(func nested "$kernel subject_outer subject_leaf subject_six" 'scenario outer 20')
		$(func user-alone "$user ./subject:user_pushes" './subject known 20')
		$(func user-nested "$user './subject:user_*'" './subject known 20')"
	leaf=$(length subject_leaf) six=$(length subject_six) outer=$(length subject_outer)

	holds alone.json ".[0] | .calls == 20 and (.events.instructions.min | near($leaf; 2))"
	holds first.json ".[0] | .calls == 10 and (.events.instructions.min | near($leaf; 2))"
	holds nested.json "map({ (.function): .events.instructions.min }) | add |
		(.subject_leaf | near($leaf; 2)) and (.subject_six | near($six; 2)) and
		(.subject_outer | near($outer + 2 * $leaf + $six; 2))"
	holds user-alone.json '.[0].events."instructions:u".min | near(50; 2)'
	holds user-nested.json 'map({ (.function[10:]): .events."instructions:u".min }) | add |
		(.user_leaf | near(100; 2)) and (.user_pushes | near(50; 2)) and
		(.user_outer | near(256; 2))'
}

# With a few functions and with many.  The program is static, so reads nothing else.
blocked_threads() {
	guest "bpfpmu func --json -o few.json __x64_sys_read ksys_read -- ./subject readers 200 &&
		bpfpmu func --json -o many.json __x64_sys_read '__x64_sys_sched_*' '__x64_sys_set?id' \
			'__x64_sys_get*id' -- ./subject readers 200"

	holds few.json "all($ALL_READERS)"
	holds many.json 'length > 16 and
		(f("__x64_sys_read") | ('"$ALL_READERS"') or .incomplete == ["probe_skipped"])'
}

# Leaves preempted.json and preempted.err, and in "made" the number of calls that there were.
preempted_probes() {
	APPEND=preempt=full guest "$(func preempted '-e instructions __x64_sys_umask' \
		'./subject preempted 300 >made')"
}
