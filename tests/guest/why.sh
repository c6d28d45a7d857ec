#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: tree
# bpfpmu why on one function, most of it with --shallow: the branches, and the line that decided.
# shellcheck disable=SC2016 # the guest and jq expand their own
. "$(dirname "$0")/../lib/why.sh"

build_module release
build_module debug

test_three_exits_beside_another_program() {
	KERNEL=debug exits_of_one_function
	three_exits outer.json
	three_exits inner.json
	decided outer.json ERANGE 'if (value == 4) { /* exit 4 */'
}

slow_test_an_err_ptr_with_return_thunks_and_filters() {
	APPEND=indirect_target_selection=force with_module "
		bpfpmu why --shallow --json -o pointer.json subject_pointer -- $EXITS
		bpfpmu why --json -o returns.json --branches any_ret subject_pointer -- $EXITS"

	three_exits pointer.json
	holds pointer.json 'map(select(.whole)) | length == 4 and (map(.count) | add) > 8'
	holds returns.json '(map(.count) | add) == 12 and all(has("decided") | not) and
		any(.[].branches[].to.symbol // ""; startswith("subject_check"))'
}

# The exits take turns, so the CPU often guesses wrong.  Its guesses must be in no path.
slow_test_amd_has_only_the_branches_that_were_taken() {
	PMU=amd APPEND=mitigations=off with_module "
		bpfpmu why --shallow --json -o amd.json subject_check -- $EXITS"

	three_exits amd.json
	holds amd.json 'map(select(.whole)) | length == 4 and (map(.count) | add) > 8'
}

test_a_module_without_its_file_has_symbols() {
	with_module "cd /run; bpfpmu why --shallow --json -o $WORK/bare.json subject_check -- $EXITS"
	holds bare.json '(map(.count) | add == 12) and
		(map(.decided // empty) | length == 4 and all(keys == ["symbol"]))'
}

# Both while the other event is open, and after.
inside_another_recorder() {
	bpfpmu why --shallow --json -o beside.json __x64_sys_dup3 -- taskset 1 sh -c '
		perf record -q -j any,u -o /tmp/during.data ./subject failures 3
		./subject failures 3'
}

slow_test_perf_record_of_user_branches_takes_nothing_away() {
	local kind

	for kind in on amd; do
		PMU=$kind guest "$(script_of inside_another_recorder)"
		decided beside.json EINVAL 'if (unlikely(oldfd == newfd))'
		holds beside.json 'map(select(.whole).count) | add > 4'
	done
}

test_five_system_calls() {
	guest 'for name in perf_event_open mprotect dup3 ftruncate setrlimit; do
		bpfpmu why --shallow --json -o $name.json __x64_sys_$name -- ./subject failures 5 || exit
	done'

	decided perf_event_open.json EINVAL 'if (attr->read_format & ~(PERF_FORMAT_MAX-1))'
	decided mprotect.json EINVAL 'if (start & ~PAGE_MASK)'
	decided dup3.json EINVAL 'if (unlikely(oldfd == newfd))'
	decided ftruncate.json EINVAL 'if (length < 0)'
	decided setrlimit.json EINVAL 'if (new_rlim->rlim_cur > new_rlim->rlim_max)'
	holds dup3.json '.[0].comm == "=a\"b,\u001b[2J\n\u00ff"'
}

# Each source line in FILE is the one that addr2line gives for its symbol and offset.
agrees_with_addr2line() {
	local vmlinux symbol line start

	vmlinux=$(kernel_dir release)/vmlinux
	jq -r 'select(.whole).branches[].from | "\(.symbol) \(.file):\(.line)"' "$1" | sort -u >lines
	(($(wc -l <lines) > 2))
	while read -r symbol line; do
		start=$(awk -v name="${symbol%+*}" '$3 == name { print $1 }' "${vmlinux%/*}/System.map")
		printf '%x\n' $((0x$start + ${symbol#*+}))
	done <lines | addr2line -e "$vmlinux" >theirs
	paste lines theirs | while read -r _ line theirs _; do
		[[ $theirs == *"$line" ]] || die "$line is not $theirs"
	done
}

slow_test_kaslr_and_no_vmlinux() {
	local run='bpfpmu why --branches any __x64_sys_perf_event_open' first second linked

	first=$(guest "$run --json -o first.json -- ./subject failures 3; grep -w _stext /proc/kallsyms")
	expect 0 guest "$run --json -o second.json -- ./subject failures 3
		grep -w _stext /proc/kallsyms; $run -x, -- ./subject failures 3
		BPFPMU_VMLINUX= $run -- ./subject failures 3"
	second=$(head -n 1 <<<"$out")

	# One boot in some hundreds leaves the kernel where it was linked, but not both.
	linked=$(grep -w _stext "$(kernel_dir release)/System.map")
	has "$first $second" '^[0-9a-f]{16} T _stext [0-9a-f]{16} T _stext$'
	[[ $first != "$linked" || $second != "$linked" ]] || die "the kernel has not moved"
	agrees_with_addr2line first.json
	agrees_with_addr2line second.json
	holds first.json 'any(.[].branches[].from.frames; length > 1)'

	has "$out" "^\"__x64_sys_perf_event_open\",\"EINVAL\",[0-9],\"'=a\"\"b,\\\\x1b\[2J\\\\x0a\\\\xff\",\"perf_copy_attr"
	has "$out" '^  perf_copy_attr\+0x[0-9a-f]+ +-> \(return\)$'
	has "$out" '^Decided at perf_copy_attr\+0x[0-9a-f]+$'
	lacks "$out" $'\033'
	has "$err" 'name its vmlinux with --vmlinux'
}

# Beside a user of CPU 1's recorder, whose other filter would have no chance against ours.
inside_one_cpu() {
	bpfpmu why --shallow -C 0 --json -o cpu0.json __x64_sys_dup3 -- \
		bpfpmu why -C 1 --branches any_ret --json -o cpu1.json __x64_sys_dup3 -- \
		sh -c 'taskset 1 ./subject failures 2; taskset 2 ./subject failures 5'
}

test_only_the_wanted_cpus_record() {
	guest "$(script_of inside_one_cpu)"
	holds cpu0.json '(map(.count) | add) == 2'
	holds cpu1.json '(map(.count) | add) == 5'
}

# gaps NAME ARGUMENT...
gaps() {
	bpfpmu why --shallow --json -o "$1.json" "${@:2}"
	bpfpmu why --shallow -x, -o "$1.csv" "${@:2}"
	bpfpmu why --shallow -o "$1.txt" "${@:2}"
}

inside_gaps() {
	local helper=bpf_task_storage_get

	unset BPFPMU_VMLINUX
	gaps fork __x64_sys_dup3 -- bash -c "$(declare -f miss_a_fork); miss_a_fork"
	# The probe calls this function itself.
	! grep -qw ${helper}_recur /proc/kallsyms || helper+=_recur
	gaps probe $helper -- true
	# The outer session has CPU 1's recorder, with another filter.
	bpfpmu why -C 1 --branches any_ret -o /dev/null __x64_sys_umask -- bash -ec "
		$(declare -f gaps); gaps path __x64_sys_dup3 -- \
			sh -c 'taskset 1 ./subject failures 2; taskset 2 ./subject failures 5'"
}

test_what_a_report_lacks_is_marked() {
	local name gap

	guest "$(script_of inside_gaps gaps miss_a_fork)"
	for name in fork:task_not_followed probe:probe_skipped path:no_path; do
		gap=${name#*:} name=${name%:*}
		holds "$name.json" "length > 0 and all(.incomplete == [\"$gap\"])"
		has "$(<"$name.csv")" "^\"[a-z0-9_]+\",\"<incomplete>\",0,\"$gap\","
		has "$(<"$name.txt")" 'calls failed  \(incomplete: '
	done
	holds path.json '(map(.count) | add) == 7 and all(.errno == "EINVAL")'
	has "$(<path.txt)" ': 7 of 7 calls failed'
}

check_all
