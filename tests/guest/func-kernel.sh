#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# bpfpmu func in the kernel: a name means its calls, and a glob does no harm.
# shellcheck disable=SC2016,SC2317 # the guest runs them
. "$(dirname "$0")/../lib/tool.sh"

build_names() {
	cp -r "$TOP/tests/guest/workloads/names" .
	kbuild_modules release "$WORK/names" -s
	cp names/names.ko .
}

# measure NAME ARGUMENT...: leaves NAME.json, NAME.err and NAME.status.
measure() {
	bpfpmu func --raw -e instructions --json -o "$1.json" "${@:2}" 2>"$1.err" &&
		echo 0 >"$1.status" || echo $? >"$1.status"
}

# ended NAME STATUS [REGEX...]: with lines on its standard error that match.
ended() {
	local regex

	cat "$1.err"
	same "$(<"$1.status")" "$2"
	for regex in "${@:3}"; do
		has "$(tr -s '\n ' ' ' <"$1.err")" "$regex"
	done
}

inside_names() {
	local run=(-- sh -c 'for i in 1 2 3 4 5; do echo >/sys/module/names/parameters/run; done')
	local name

	insmod names.ko
	measure exact names_{scalar,constant,split,unlikely,twin,shy_twin,variadic,second,both} \
		"${run[@]}"
	measure glob 'names_*' "${run[@]}"
	measure copy names_split.part.0 "${run[@]}"
	measure cold names_unlikely.cold "${run[@]}"
	measure hidden names_hidden names_twin "${run[@]}"
	for name in split twin; do
		perf record -BN --no-bpf-event --synth=no -o /run/data --gate names_$name "${run[@]}" \
			2>gate-$name.err
	done
}

test_a_name_means_its_calls() {
	local calls='map({ (.function | ltrimstr("names_")): .calls }) | add' name

	build_names
	# Another compiler might leave nothing to test.
	for name in scalar.isra constant.constprop split.part unlikely.cold; do
		has "$(nm names.ko)" " names_$name"
	done
	guest "$(script_of inside_names measure)"

	ended exact 0 'names_shy_twin leaves out 1 function, as the kernel does not allow' \
		'names_both is also inlined into names_caller, where' \
		'the start of names_split is inlined into names_caller, where'
	holds exact.json "($calls) == { scalar: 5, constant: 10, split: 20, unlikely: 10, twin: 10,
		shy_twin: 5, variadic: 5, second: 10, both: 5 }"
	holds exact.json 'all(.lost == 0)'

	ended glob 0 'names_\* leaves out 2 functions, .* names_hidden \[names\]'
	holds glob.json "$calls | (.first // .second) == 10 and del(.first, .second) == { scalar: 5,
		constant: 10, split: 20, unlikely: 10, twin: 10, shy_twin: 5, variadic: 5, both: 5,
		caller: 5 }"

	holds copy.json "($calls) == { \"split.part.0\": 15 }"
	ended cold 1 'names_unlikely.cold is never called.* Try names_unlikely\.'
	ended hidden 1 'names_hidden cannot be probed'
	has "$(<gate-split.err)" 'saw 20 regions \(0 unbalanced'
	has "$(<gate-twin.err)" 'saw 10 regions \(0 unbalanced'
}

inside_no_return() {
	measure exits '__x64_sys_ex*' -- sh -c '/bin/true; /bin/true; exec /bin/true'
	measure named do_exit -- true
	bpfpmu why __x64_sys_exit_group -- true 2>why.err || echo $? >why.status
}

no_return() {
	"$@" "$(script_of inside_no_return measure)"

	ended exits 0 'as a call never returns:( __(x64|ia32|do|se)_sys_exit(_group)?){2} '
	holds exits.json 'f("__x64_sys_execve").calls == 3 and all(.function | test("exit") | not)'
	ended named 1 'do_exit cannot be probed: a call never returns'
	ended why 1 'a call never returns'
}

test_functions_that_never_return() {
	no_return guest
}

slow_test_functions_that_never_return_on_debians_kernels() {
	no_return on_debian_kernel
	DEBIAN=6.1 no_return on_debian_kernel
}

inside_unsafe() {
	measure rcu 'rcu_*' -- ./subject calls 3
	measure more '*preempt*' '*migrate_*' '__rcu_*' '__switch_*' '*_held' -- sleep 0.1
	measure few '[rv][cf][us]_read*' -- cat /proc/version
	measure named rcu_read_lock_any_held -- true
}

test_what_the_probes_call_is_left_out() {
	KERNEL=debug guest "$(script_of inside_unsafe measure)"

	ended rcu 0 'can crash the kernel:[a-z_ ]* rcu_read_lock_any_held '
	holds rcu.json 'any(.calls > 0) and all(.function | test("read_lock.*held") | not)'
	ended more 0 'can crash the kernel:[a-z_ ]* preempt_count_add ' ' __switch_to '
	ended few 0 'can crash the kernel:'
	holds few.json 'f("vfs_read").calls > 0'
	ended named 1 'rcu_read_lock_any_held cannot be probed: a probe there can crash'
}

# The debug kernel has this one inlined.
inside_unlock() {
	measure unlock rcu_read_unlock_special -- true
}

test_what_a_trampoline_calls_at_its_unlock_is_refused() {
	guest "$(script_of inside_unlock measure)"
	ended unlock 1 'rcu_read_unlock_special cannot be probed: a probe there can crash'
}

# Every function, as many at a time as fit.
inside_every_function() {
	local glob

	for glob in '__[!p-z]*' '__[p-z]*' '_[!_]*' '[p-q]*' '[r]*' '[s]*' '[t]*' '[u-z]*' \
		'[!_c-z]*' '[c-d]*' '[e-h]*' '[i-k]*' '[l-o]*'; do
		measure "batch$((++count))" "$glob" -- sh -c './subject family 1; sleep 0.1'
	done
}

slow_test_no_function_crashes_the_kernel() {
	local status

	KERNEL=debug TIMEOUT=3600 guest "$(script_of inside_every_function measure)"
	for status in batch*.status; do
		ended "${status%.*}" 0
	done
	cat batch*.json >all.json
	holds all.json 'map(select(.calls > 0)) | length > 1000'
}

check_all
