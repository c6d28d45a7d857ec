#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bpfpmu: its command line, its errors, and "check".
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/tool.sh"

# Each line of the input is "STATUS ARGUMENTS ## REGEX": bpfpmu must exit so, print
# no results, and have a line on its standard error that matches.
all_fail() {
	local status rest number=0

	cat >cases
	guest 'n=0; while read -r _ rest; do
		n=$((n + 1)); eval "'"${1:-}"' timeout 100 bpfpmu ${rest%% ## *}" </dev/null >case$n.out 2>case$n.err
		echo $? >case$n.status
	done <cases'
	while read -r status rest; do
		number=$((number + 1))
		echo "$rest:" && cat case$number.err
		same "$(<case$number.status)" "$status"
		same "$(<case$number.out)" ""
		has "$(<case$number.err)" "${rest##* ## }"
	done <cases
}

test_usage_errors() {
	all_fail <<-'EOF'
	2 fnuc ## did you mean func\?
	2 func ## needs a function
	2 func --frob f ## no option --frob
	2 func f -- ## no command after
	2 func f ./subject known ## './subject' is not a function
	2 func --sort slef f ## --sort has no key 'slef'
	2 func --top 0 f ## --top takes a number from 1
	2 stat --sort cache_miss_rate ## --sort has no key
	2 tree ## needs a function
	2 tree --depth -1 f ## --depth takes a number from 0 to 255
	2 tree --min-percent 1,5 f ## takes a percentage
	2 tree --folded --json f ## does not go with
	2 tree --flamegraph same -o same f ## two outputs
	2 tree vfs_read ./subject:user_leaf ## either of the kernel or of user space
	2 func -e ## -e needs a value
	2 func -e cylces f ## no event 'cylces'; did you mean cycles\?
	2 func -e cycles, f ## empty event
	2 func -e cycles:x f ## the modifier 'x'
	2 func -e cycles,cycles f ## given twice
	2 func -e r1,r2,r3,r4,r5,r6,r7,r8,r9 f ## limit of 8
	2 func -e cpu/event=0x3c f ## closing slash
	2 func -e 'cpu/event=1 2/' f ## no term or event '1 2'
	2 func -e cpu/evnet=1/ f ## did you mean event\?
	2 func -e cpu/umask=0x100/ f ## too large
	2 func -e cup/event=1/ f ## did you mean cpu\?
	2 stat -e '{cycles,cs' ## braces in '.cycles,cs' do not match
	2 stat -e 'cycles,cs}' ## do not match
	2 stat -e '{cycles,{cs}}' ## brace inside
	2 stat -e '{}' ## empty event
	2 stat -e '{cycles,cs}:z' ## the group .* has the modifier 'z'
	2 stat -e '{cs,cs}' ## given twice
	2 stat -e sched:sched_swich ## did you mean sched:sched_switch\?
	2 stat -e 'sched:zz*' ## no event 'sched:zz\*'
	2 stat -e iTLB-stores ## no event
	2 stat -e cpu/event/ ## needs a value
	2 stat -e cpu/cycles,cmask=1/ ## takes no terms
	2 stat -e cpu/cycles,instructions/ ## two events
	2 stat -e cs/nmae=x/ ## did you mean name\?
	2 stat -e cs/cpu=2/ ## a CPU up to 1
	2 stat -e mem:x ## not mem:ADDRESS
	2 stat -e duration_time ## perf measures that itself
	2 func -C 9 f ## CPUs up to 1
	2 func -C 0-2000000000 f ## CPUs up to 1
	2 func -C 1-0 f ## not '1-0'
	2 func -C 0- f ## not '0-'
	2 func -C 0, f ## not '0,'
	2 func -C 0,,1 f ## not '0,,1'
	2 func -C 0-1-1 f ## not '0-1-1'
	2 func -C -1 f ## not '-1'
	2 func -C '' f ## not ''
	2 func -o '' f ## --output needs a value
	2 func --vmlinux '' f ## --vmlinux needs a value
	2 stat --prometheus '' ## --prometheus needs a value
	2 stat --attr-map '' ## --attr-map needs a value
	2 func -p 1,x f ## not 'x'
	2 func -p 1 -a f ## do not go together
	2 func -I 1s f ## takes milliseconds
	2 func --timeout -5 f ## takes milliseconds
	2 func -x, --json f ## do not go together
	2 why ## needs a system call or a function
	2 why --errno EINVLA f ## did you mean EINVAL\?
	2 why --branches any_rte f ## did you mean any_ret\?
	2 why ./program:main ## system calls and kernel functions
	2 check now ## takes no argument
	2 stat ls ## A command goes after --
	2 stat -e cs,cs ## given twice
	2 stat --per-process --per-thread ## do not go together
	2 stat -G /,, ## empty cgroup
	2 stat -G /,. ## given twice
	EOF
}

slow_test_what_cannot_be_done() {
	echo precious >old
	all_fail <<-'EOF'
	1 func -o old vfs_wirte ## no function vfs_wirte; did you mean vfs_write
	1 func -o old file_start_write ## file_start_write is inlined into .*vfs_write
	1 func -o old native_sched_clock ## native_sched_clock cannot be probed
	1 func 'zzz*' ## matches no kernel function
	1 func '*' ## limit of 4096 functions
	1 func subject:main ## needs a slash: ./subject:main
	1 func ./absent:main ## cannot open ./absent
	1 func ./old:main ## not an ELF file
	1 func ./subject:user_laef ## did you mean user_leaf\?
	1 func ./subject:walk ## walk is inlined into (fits and streams|streams and fits)
	1 func -e r01c4,r02c4,r08c4,r10c4,r20c4 vfs_read ## no counter left for r20c4
	1 func -e stalled-cycles-backend vfs_read ## does not have that event
	1 func -e '{r01c4,r02c4,r08c4,r10c4,r20c4}' vfs_read ## group .* does not fit the PMU: r20c4
	1 stat -e 'cs,{r01c4,r02c4,r08c4,r10c4,r20c4}' ## group .* does not fit the PMU: r20c4
	1 stat -e '{cycles,stalled-cycles-backend}:W' ## does not have that event
	1 func -p 999999 vfs_read ## cannot follow process 999999
	1 func --raw -o /absent/file vfs_read ## cannot write to /absent/file
	1 func --raw -o /dev/full vfs_read -- true ## No space left
	127 func --raw vfs_read -- absent ## cannot run absent
	1 stat -o old -e stalled-cycles-backend ## does not have that event
	1 stat -o old -G absent ## no cgroup 'absent'
	1 stat -G cgroup.procs ## not a cgroup
	1 stat --attr-map old ## old does not open as a BPF object
	1 stat --attr-map /run/map ## /run/map cannot be created
	1 stat --prometheus /absent/file ## directory must exist
	1 stat --prometheus /dev/null ## not a regular file
	127 stat --prometheus old -- absent ## cannot run absent
	1 why --shallow kfree ## returns void
	1 why --shallow mout ## no function mout; did you mean mount
	1 why --vmlinux ./subject vfs_read ## build id is not that of the running kernel
	EOF
	same "$(<old)" precious
}

# Each would block, or fail only once the probes are in place.
test_odd_files() {
	all_fail '[ -e /run/fifo ] || mkfifo /run/fifo;' <<-'EOF'
	1 why --vmlinux /run/fifo vfs_read ## cannot use /run/fifo: it is not a regular file
	1 func --vmlinux /run/fifo vfs_read ## cannot use /run/fifo: it is not a regular file
	1 check --vmlinux /dev/zero ## not a regular file
	1 check --vmlinux /run ## not a regular file
	1 check --vmlinux cases ## not an ELF file
	1 func -o /absent/file no_such_function ## cannot write to /absent/file
	1 func -o /run no_such_function ## cannot write to /run: Is a directory
	EOF
}

inside_cgroup_v1() {
	umount /sys/fs/cgroup
	mount -t tmpfs none /sys/fs/cgroup
	mkdir /sys/fs/cgroup/old
	mount -t cgroup -o none,name=old none /sys/fs/cgroup/old
	bpfpmu stat -G old -- true 2>only.err || echo "status $?"

	eval "$(grep -o 'mkdir .*' only.err)"
	bpfpmu stat -G /sys/fs/cgroup/old -- true 2>both.err || echo "status $?"
	bpfpmu stat -G / -o /dev/null -- true
	ls /sys/fs/cgroup/old/tasks
}

# The remedy works, and hides nothing that the machine has mounted.
test_cgroup_v1() {
	expect 0 guest "$(script_of inside_cgroup_v1)"
	same "$out" $'status 1\nstatus 1\n/sys/fs/cgroup/old/tasks'
	has "$(<both.err)" 'is of cgroup v1, and -G needs v2'
}

test_version() {
	expect 0 "$BIN/bpfpmu" --version
	has "$out" '^bpfpmu [0-9]+\.[0-9]+$'
	has "$out" '^using libbpf v[0-9.]+ and elfutils [0-9.]+$'
}

test_without_a_pmu() {
	PMU=off all_fail <<-'EOF'
	1 func -e cycles vfs_read -- true ## found no PMU
	1 why --branches cond vfs_read -- true ## found no PMU
	1 stat -- true ## found no PMU
	EOF
	PMU=off expect 1 guest 'bpfpmu func -e cpu-clock --json -o clock.json vfs_read -- cat cases
		bpfpmu check'
	has "$out" '^MISSING the event cycles'
	has "$out" 'pmu=on'
	holds clock.json '.[0] | .calls > 0 and .events."cpu-clock".total > 0'
}

test_without_root() {
	all_fail 'cp $(which bpfpmu) /run; PATH=/run:$PATH setpriv --reuid=65534' <<-'EOF'
	1 func vfs_read -- true ## Run this as root
	1 why vfs_read -- true ## Run this as root
	1 stat -- true ## Run this as root
	EOF
}

test_check() {
	expect 0 guest 'bpfpmu check --json -o check.json && bpfpmu check'
	holds check.json 'length > 15 and all(.ok)'
	lacks "$out" '^(MISSING|lacking)'
}

inside_capabilities() {
	local name user caps command as

	cp "$(command -v bpfpmu)" /run
	unset BPFPMU_VMLINUX
	while read -r name user caps; do
		as=(setpriv --reuid="$user" --bounding-set="-all,$caps" --inh-caps="$caps"
			--ambient-caps="$caps" /run/bpfpmu)
		echo -n "$name"
		for command in 'check --json' 'func --raw vfs_read -- true' 'why vfs_read -- true' \
			'stat -- true' 'func --raw vfs_rea[d] -- true'; do
			read -ra command <<<"$command"
			"${as[@]}" "${command[@]}" >>"$name.out" 2>>"$name.err" && echo -n " 0" ||
				echo -n " $?"
			[ "${command[0]}" != check ] || mv "$name.out" "$name.json"
		done
		echo
	done <<-END
		two 65534 +bpf,+perfmon
		three 65534 +bpf,+perfmon,+syslog
		four 65534 +bpf,+perfmon,+syslog,+sys_admin
		root 0 +bpf,+syslog
	END
}

# It exits with 0 only if the commands work, and says which of their parts will not.
test_check_with_some_capabilities() {
	expect 0 guest "$(script_of inside_capabilities)"
	tail ./{two,three,four,root}.err
	has "$out" '^two 1 1 1 0 1$'
	has "$out" '^three 0 0 0 0 1$'
	has "$out" '^four 0 0 0 0 1$'
	has "$out" '^root 1 1 1 1 1$'
	holds two.json 'any(.required and (.ok | not) and (.remedy | test("CAP_SYSLOG")))'
	holds three.json 'any(.check == "CAP_SYS_ADMIN, for stat" and (.ok | not))'
	has "$(<three.err)" 'cannot share cycles: that takes CAP_SYS_ADMIN'
	has "$(<four.err)" 'as with --shallow: cannot read .*/available_filter_functions'
	holds four.json 'any(.check == "tracefs, for globs" and (.why | test("Permission denied")))'
	holds root.json 'any(.check == "BPF" and (.ok | not))'
}

slow_test_a_pmu_that_does_not_count() {
	PMU=dead expect 1 guest '! bpfpmu func vfs_read -- true && ! bpfpmu stat -- true &&
		bpfpmu check'
	same "$(grep -c 'opens cycles, but does not count' <<<"$err")" 2
	has "$out" 'It opens, but does not count'
}

# Both of its PMUs are really the emulator's one, so that their events open.
slow_test_a_hybrid_cpu() {
	local pmu cpu=0

	for pmu in sys/bus/event_source/devices/cpu_{core,atom}; do
		mkdir -p "$pmu/format"
		echo 4 >"$pmu/type"
		echo $((cpu++)) >"$pmu/cpus"
		echo config:0-7 >"$pmu/format/event"
	done
	expect 0 guest 'SYSFS_PATH=sys bpfpmu func -v --json -o hybrid.json \
		-e instructions:u,cpu_core/event=0xc0/u ./subject:user_leaf -- \
		sh -c "taskset 1 ./subject known 5; taskset 2 ./subject known 5" 2>&1 | grep -v libbpf
		SYSFS_PATH=sys bpfpmu stat --attr-map /sys/fs/bpf/map --json -o stat.json --per-cpu \
		-e instructions:u,cpu_core/event=0xc0/u -- \
		sh -c "taskset 1 sharing loop 10000000; taskset 2 sharing loop 20000000"'

	has "$out" 'instructions:u, on CPUs 0:'
	has "$out" 'instructions:u, on CPUs 1:'
	has "$out" 'config +0x400000001$'
	has "$out" 'cpu_core/event=0xc0/u was not counted on CPUs 1: its PMU does not cover'
	holds hybrid.json '.[0].events | map_values([.percent_counted, .min]) ==
		{ "instructions:u": [100, 100], "cpu_core/event=0xc0/u": [50, 100] }'
	holds stat.json 'map([.events[].total | values / 1e7 | floor]) == [[1, 1], [2]]'
}

test_manual_and_completion_have_every_option() {
	local tool=$TOP/tools/bpf/bpfpmu command option

	# shellcheck source=../../../../../dev/null
	. "$tool/bash-completion/bpfpmu"
	for command in func tree diff why stat check; do
		# shellcheck disable=SC2034 # the completion reads them
		COMP_WORDS=(bpfpmu "$command" --) COMP_CWORD=2
		_bpfpmu "$BIN/bpfpmu" -- "$command"
		for option in $("$BIN/bpfpmu" $command --help | grep -o -- ' --[a-z-]\+ '); do
			has "${COMPREPLY[*]}" "$option( |$)"
			has "$(cat "$tool"/Documentation/bpfpmu{,-$command}.rst)" "$option"
		done
	done
}

check_all
