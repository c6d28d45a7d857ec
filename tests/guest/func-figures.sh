#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# bpfpmu func: each figure is right or marked, whatever else goes on.
# shellcheck disable=SC2016,SC2317 # the guest and jq expand their own
. "$(dirname "$0")/../lib/tool.sh"

build_module release

# The rest of these make more than 16 functions, which are probed in another way.
MANY='__x64_sys_sched_* __x64_sys_get*id'

# measure NAME ARGUMENT...: leaves NAME.json and NAME.err.
measure() {
	bpfpmu func -e instructions --json -o "$1.json" "${@:2}" 2>"$1.err" ||
		{ cat "$1.err"; return 1; }
}

# inside FUNCTION: run it in a guest that has the module.
inside() {
	with_module "set -f; MANY='$MANY'; $(script_of "$1" measure)"
}

# least FILE FUNCTION=INSTRUCTIONS...
least() {
	local pair

	for pair in "${@:2}"; do
		holds "$1" "f(\"${pair%=*}\").events.instructions.min == ${pair#*=}"
	done
}

umask_length() (
	use_kernel "${KERNEL:-release}"
	length __x64_sys_umask "$(kernel_dir "$(kernel_name)")/vmlinux"
)

outer_length() {
	echo $(($(length subject_outer) + 2 * $(length subject_leaf) + $(length subject_six)))
}

inside_together() {
	local name

	# A ticket of our own holds all three up, until they are ready to calibrate at once.
	bpftool map create /sys/fs/bpf/turn type array key 4 value 1 entries 1 name bpfpmu_turn
	for name in subject_leaf subject_six __x64_sys_umask; do
		measure $name $name -- bash -c 'scenario outer 20; ./subject umasks 20' &
	done
	until (($(bpftool map show | grep -c bpfpmu_turn) == 4)) ||
	      grep -qs attached subject_leaf.err; do
		sleep 0.5
	done
	cat subject_{leaf,six}.err __x64_sys_umask.err >waiting.err
	rm /sys/fs/bpf/turn
	wait

	# The first is over only when the others have run their calls.
	measure first subject_leaf -- bash -c 'touch /run/ready
		until [ -e /run/done ]; do scenario leaf 1; sleep 0.2; done' &
	until [ -e /run/ready ]; do sleep 0.1; done
	bpfpmu func -e instructions,instructions:u -x, -o second.csv subject_leaf -- \
		bash -c 'scenario leaf 5; sleep 0.3'
	bpfpmu func -e instructions -o third.txt subject_outer -- bash -c 'scenario outer 5' 2>third.err
	touch /run/done
	wait
}

test_sessions_that_run_together() {
	inside inside_together

	lacks "$(<waiting.err)" attached
	least subject_leaf.json "subject_leaf=$(length subject_leaf)"
	least subject_six.json "subject_six=$(length subject_six)"
	least __x64_sys_umask.json "__x64_sys_umask=$(umask_length)"

	holds first.json '.[0].events.instructions.marks == ["shared"]'
	has "$(<second.csv)" '^"subject_leaf",5,0,"instructions",.*,100.00,,,"","shared",0,""$'
	has "$(<second.csv)" '^"subject_leaf",5,0,"instructions:u",0,0,0.0,0,0,100.00,,$'
	has "$(<third.txt)" '^  instructions .* \[beside\]$'
	has "$(<third.err)" '\[beside\]: another tracer'
}

# shellcheck disable=SC2086 # it is a list
inside_lengths() {
	local all=(subject_{leaf,six,outer,direct,rest}) run=(-- bash -c 'scenario outer 20; scenario rest 20')

	measure few "${all[@]}" "${run[@]}"
	measure many "${all[@]}" $MANY "${run[@]}"
	measure locks '*lock*' __x64_sys_umask -- ./subject umasks 20
	measure kprobe subject_seven -- bash -c 'scenario seven 20'
}

test_exact_lengths_alone_and_in_large_globs() {
	local name

	inside inside_lengths
	for name in few many; do
		least $name.json "subject_leaf=$(length subject_leaf)" \
			"subject_six=$(length subject_six)" \
			"subject_outer=$(outer_length)" \
			"subject_direct=$(length subject_direct)" \
			"subject_rest=$(($(length subject_rest) + $(length subject_direct)))"
		holds $name.json 'all(.events.instructions.marks == [])'
	done
	least locks.json "__x64_sys_umask=$(umask_length)"
	holds locks.json 'length > 500'

	# On later kernels, to find a function's fprobe can take more steps in one boot than another.
	if [ "$BASE" = "$OLDER" ]; then
		least kprobe.json "subject_seven=$(length subject_seven)"
		holds kprobe.json '.[0].events.instructions.marks == []'
	else
		holds kprobe.json '.[0] | .calls == 20 and .events.instructions.marks == ["rough"]'
	fi
}

# shellcheck disable=SC2086 # it is a list
inside_frames() {
	measure few __x64_sys_umask -- ./subject umasks 20
	measure many __x64_sys_umask $MANY -- ./subject umasks 20
}

# lockdep's cost goes by the locks that are held, which here are none.
slow_test_exact_lengths_with_frame_pointers() {
	local name

	use_kernel debug
	grep -x CONFIG_FRAME_POINTER=y "$(kernel_dir debug)/.config"
	guest "set -f; MANY='$MANY'; $(script_of inside_frames measure)"
	for name in few many; do
		least $name.json "__x64_sys_umask=$(umask_length)"
		holds $name.json 'f("__x64_sys_umask").events.instructions.marks == ["rough"]'
	done
}

inside_callees() {
	local open=(__x64_sys_openat -- ./subject opens 30)

	measure alone "${open[@]}"
	measure some do_sys_openat2 path_openat link_path_walk lookup_fast inode_permission \
		'step_into*' generic_permission "${open[@]}"
	measure all '*path*' '*lookup*' '*permission*' dput '*walk*' '*dentry*' 'd_*' "${open[@]}"
}

test_traced_callees_add_nothing() {
	local alone name rough=1

	# dput() has a kprobe.  On later kernels, each further step to find it adds 1.1%.
	[ "$BASE" = "$OLDER" ] || rough=5
	inside inside_callees
	alone=$(jq .events.instructions.min alone.json)
	holds all.json 'length > 349 and (map(.calls) | add) > 3000'
	for name in some all; do
		holds $name.json "f(\"__x64_sys_openat\").events.instructions |
			(if any(.marks[]; . == \"rough\") then $rough else 1 end) as \$percent |
			.min | near($alone; $alone * \$percent / 100)"
	done
}

# shellcheck disable=SC2086 # it is a list
inside_pending() {
	local all=(subject_{leaf,six,outer})

	measure few "${all[@]}" -- bash -c 'scenario pending 20'
	measure many "${all[@]}" $MANY -- bash -c 'scenario pending 20'
	# Its probes are on the functions around calibration's too.
	bpfpmu tree -e instructions --json -o tree.json subject_outer -- bash -c 'scenario pending 20'
	measure atomic "${all[@]}" -- bash -c 'scenario atomic 20'
	measure reader "${all[@]}" -- bash -c 'scenario reader 20'
	measure readers "${all[@]}" $MANY -- bash -c 'scenario reader 20'
}

test_a_pending_reschedule_or_an_rcu_section_changes_nothing() {
	local name

	inside inside_pending
	for name in few many atomic reader readers; do
		least $name.json "subject_leaf=$(length subject_leaf)" \
			"subject_outer=$(outer_length)"
	done
	least tree.json "subject_leaf=$(length subject_leaf)"
	holds tree.json "$TAKES f(\"subject_outer\") | takes($(outer_length))"
}

inside_recursion() {
	measure kernel subject_recurse -- bash -c 'for i in {1..20}; do scenario recurse 60; done'
	measure around subject_around subject_within -- bash -c 'scenario around 50'
	bpfpmu func --json -o user.json -e instructions:u ./subject:descend -- ./subject descend 3000
}

test_recursion_of_any_depth() {
	inside inside_recursion

	holds kernel.json '.[0] | .calls == 1200 and .lost == 0 and (.events.instructions |
		.percent_counted == 100 and .min < 30 and .total == .self)'
	holds around.json 'f("subject_around") as $top | $top.calls == 2 and
		($top.events.instructions | .total == .max) and
		(map(.events.instructions.self) | add) == ($top | n("instructions"))'
	holds user.json '.[0] | .calls == 3000 and .unmeasured == 0 and (.events."instructions:u" |
		.total == 30000 and .self == 30000 and .min == 10 and .mean == 15005)'
}

# Two events that count the same differ only by an interrupt that came between their reads.
test_a_calls_events_are_of_one_interval() {
	guest 'bpfpmu func --json -o twice.json -e branches,instructions:k,instructions \
		__x64_sys_umask -- ./subject umasks 200000'

	holds twice.json '.[0] | .calls == 200000 and .events.instructions.max > 1000 and
		n("instructions") == n("instructions:k")'
}

# The reads are timed anew in each turn of a task, and perf's samples interrupt some of the timings.
test_an_interrupted_timing_hides_no_interrupt() {
	guest 'bpfpmu func --json -o bursts.json -e branches,instructions:k,instructions \
		__x64_sys_umask -- perf record -qBN --no-bpf-event --synth=no -o /run/data \
		-e instructions -c 7001 ./subject bursts 1000'

	holds bursts.json '.[0] | .calls == 100000 and .unmeasured == 0 and
		(.events.instructions | .mean > 2 * .min) and
		n("instructions") == n("instructions:k")'
}

slow_test_a_preemption_adds_the_same_to_each_event() {
	APPEND=preempt=full guest 'bpfpmu func --json -o preempted.json \
		-e branches,instructions:k,instructions __x64_sys_umask -- ./subject preempted 1000'

	holds preempted.json '.[0] | .events.instructions.max > 4000 and
		n("instructions") == n("instructions:k")'
}

inside_nops() {
	bpfpmu func --json -o user.json -e instructions:u './subject:after_nop*' -- ./subject nops 20
	bpfpmu func --json -o default.json './subject:after_nop*' -- ./subject nops 20
}

# Whether the kernel steps over a nop, emulates it or rewrites it depends on its version.
test_functions_that_start_with_a_long_nop() {
	KERNEL=debug guest "$(script_of inside_nops)"

	holds user.json 'length == 2 and
		all(.events."instructions:u" | .min == 50 and .max == 50 and .marks == [])'
	holds default.json 'all(.events.instructions | .total > 0 and (.marks | index("rough")))'
}

inside_marks() {
	local short=(-e 'cpu-clock,instructions' __x64_sys_umask -- ./subject umasks 500)

	bpfpmu func --json -o short.json "${short[@]}"
	bpfpmu func -o short.txt "${short[@]}" 2>short.err
	bpfpmu func -x, -o short.csv "${short[@]}"
}

# Here time goes by the host, so the probes' share of it is never twice the same.
test_noise_and_clamps_are_marked() {
	guest "$(script_of inside_marks)"

	holds short.json '.[0].events | (.instructions | .spread == 0 and .marks == []) and
		(."cpu-clock" | .unit == "msec" and .scale == 1e-6 and .spread > 0 and
		 (.mean < .spread) == (.marks | any(. == "noisy")) and
		 (.clamped > 0) == (.marks | any(. == "clamped")) and (.clamped == 0 or .min == 0))'
	has "$(<short.txt)" '^  cpu-clock .*\.[0-9]{6} msec  \+- [0-9]+\.[0-9]{6}'
	has "$(<short.csv)" '"cpu-clock",.*,100.00,,,"","[a-z ]*",[0-9]+\.[0-9]{6},"msec"$'
}

# shellcheck disable=SC2086 # it is a list
inside_shared_probes() {
	measure many __x64_sys_read ksys_read $MANY -- ./subject readers 200
	# The probes call this one, and are skipped there.
	bpfpmu func --raw -x, -o skipped.csv -e instructions 'bpf_task_storage_get*' $MANY -- true
}

test_blocked_threads_lose_nothing_and_a_skipped_probe_is_marked() {
	inside inside_shared_probes
	holds many.json 'length > 16 and ([f("__x64_sys_read", "ksys_read")] |
		all(('"$ALL_READERS"') and .incomplete == []))'
	has "$(<skipped.csv)" '^"__x64_sys_getpid",.*,"probe_skipped","",0,""$'
}

inside_unpatched() {
	# shellcheck disable=SC2086 # it is a list
	measure sealed ipe_sb __x64_sys_umask $MANY -- sh -c '/bin/true; ./subject umasks 20'

	echo 0-511 >/run/possible
	mount --bind /run/possible /sys/devices/system/cpu/possible
	bpfpmu func -e instructions/cpu=0/ 'tcp_*' 'inet_*' -- true 2>refused.err || echo $? >refused.status
}

# Its ipe_sb() has another kind of landing pad.  And with 512 CPUs it would take 4 GiB for returns.
slow_test_an_unpatched_kernel_gets_a_mark_and_a_limit_on_memory() {
	on_debian_kernel "set -f; MANY='$MANY'; $(script_of inside_unpatched measure)"

	holds sealed.json 'f("ipe_sb").events.instructions.marks | any(. == "rough")'
	holds sealed.json 'f("__x64_sys_umask").events.instructions | .min < 15 and .marks == []'
	same "$(<refused.status)" 1
	has "$(<refused.err)" 'functions on 512 possible CPUs take [0-9]{4} MiB; the limit is 2048'
}

check_all
