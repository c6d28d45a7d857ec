#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: stat
# bpfpmu's events: their spellings against perf's, groups, the vendors' names, scales and units.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/stat.sh"

# A line for each event that perf's -vv or our -v describes, with the fields that say what is
# counted.  The releases of perf differ in whether they give a generic event as sysfs's code,
# and 7.3's leaves guests in unless told otherwise.
attributes() {
	awk -v guests="$([[ $BASE = 6.12 || $2 =~ :u?[GH] ]] && echo 1)" '
		function flush(i, n, names) {
			n = split("type config config1 config2 bp_type pinned exclusive", names)
			for (i = 1; i <= n; i++)
				printf "%s=%s ", names[i], field[names[i]] ? field[names[i]] : 0
			print excluded
			excluded = ""
			split("", field)
		}
		/^(perf_event_attr|bpfpmu: .*, on .*):$/ && count++ { flush() }
		/^  \{ bp_/ { field[$3] = $5 }
		/^  exclude_/ && (guests || $1 != "exclude_guest") { excluded = excluded " " $1 }
		/^  [a-z]/ { field[$1] = $2 "" }
		END { flush() }' "$1" |
		sed -E 's/^type=4 config=0x3c /type=0 config=0 /; s/^type=4 config=0xc0 /type=0 config=0x1 /
			s/^type=4 config=0xc([45]) /type=0 config=0x\1 /'
}

inside_spellings() {
	local i=0 event

	while read -r event; do
		i=$((i + 1))
		perf stat -vv -x ';' -o perf$i.csv -e "$event" true </dev/null >perf$i 2>&1 || true
	done <spellings
	BPFPMU_VMLINUX='' bpfpmu check -v -e "$(paste -sd, spellings)" >/dev/null 2>ours || true
}

# perf takes each line of the input, and we give the same events.
same_as_perf() {
	local i=0 first=1 count event

	cat >spellings
	guest "$(script_of inside_spellings)"
	grep '^bpfpmu' ours | tail -n 3
	while read -r event; do
		i=$((i + 1))
		# It gives no row if the PMU lacks its only event.
		count=$(grep -c ';' perf$i.csv) || count=1
		echo "$event: $count"
		# What perf says after those is of its further tries at an event that the PMU lacks.
		same "$(attributes ours "$event" | tail -n +$first | head -n "$count" | sort)" \
			"$(attributes <(cat perf$i perf$i.csv) "$event" | head -n "$count" | sort)"
		first=$((first + count))
	done <spellings
	same "$(grep -c '^bpfpmu: .*, on ' ours)" $((first - 1))
}

test_spellings_are_perfs() {
	same_as_perf <<-'EOF'
	{cycles,instructions}:u
	cpu/cycles/,cpu/r0x3c/,cycles/name=c/
	L1-dcache-load-miss
	syscalls:sys_enter_read*
	work{cycles:k,branches/name=b/,cs}:uD
	cpu/event=0xc4,cmask=2,inv/k,cpu/branch-misses,cmask=1/,r003c/name=r/u,4:0xc0
	EOF
}

slow_test_more_spellings_are_perfs() {
	same_as_perf <<-'EOF'
	r003c,cycles:k,instructions:u,cycles:uk,cycles:h,cycles:,faults,cs:I
	cycles:G
	cycles:H,cycles:GH,cycles:uH
	cycles:D,cycles:e
	{cycles:u,instructions}:k
	{cycles:G,instructions}:H
	{branches,branch-misses}:W
	{ cycles , instructions }
	cpu/ event = 0xc4 , cmask=1 /
	{cycles,syscalls:sys_enter_readlink*}:k
	cpu/event=0x3c,umask=0/,cpu/config=0xc0/u,cpu/rc4/,cpu/r00c5,name=m/
	cpu/event=0xc0,period=1000/,cpu/instructions/,cpu/BRANCH-MISSES/,cpu/event=branch-misses/
	topdown-total-slots:u,cpu/event=0xb7,offcore_rsp=5/
	cpu/event=0xc0,name='a:b,c=d'/
	cpu/umask=1,config=0xc4/,cpu/event=0xc0,event=4/
	cp*/event=0xc0/
	instructions/period=5/k,task-clock/name=t/,software/config=2/
	sched:sched_switch,sched:sched_switch:k
	sysc*:sys_exit_umask,syscalls:sys_e*_umas?,sched:sched_process_f[o]r?
	mem:0x1000,mem:0x1000/8:w,mem:4096:x:u
	mem:0x1000/2:rw/name=m/k
	idle-cycles-frontend
	cpu/L1-dcache-loads/
	l1d
	l1-d-write-refs
	L1-data-speculative-load-misses
	L1-instruction-miss
	l1i-prefetches
	LLC-store-ops
	L2-read-access
	Data-TLB-stores-Reference
	i-tlb-loads-misses
	bpu-miss
	branches-loads
	node-speculative-read
	EOF
}

test_names() {
	in_guest 'count names -e "{cycles,instructions}:u,{cycles,branches}:k,cycles/name=c/" \
		-e "syscalls:sys_e*_umask:k,cpu/event=0xc0,name='"'a,b'"'/" -- sharing brief 3'

	holds names '.[0].events | keys_unsorted == ["cycles", "instructions", "cycles#2", "branches",
		"c", "syscalls:sys_enter_umask:k", "syscalls:sys_exit_umask:k", "a,b"]'
	holds names '.[0] | n("syscalls:sys_exit_umask:k") == 3 and
		(.ipc - n("instructions") / n("cycles") | near(0; 0.0001))'
}

# Two groups of three take turns on four counters.  Alone, four events would be on at a time.
inside_groups() {
	local a='{r00c4,r01c4,r20c4}:u' b='{r04c4,r00c5,r02c4}:u'

	count turns -e "$a,$b" -- sharing loop 100000000
	start_sessions 1 first bpfpmu stat --json -a -e "$a"
	count second -e "$a" -- sharing loop 20000000
	count lone -e r00c4:u -- sharing loop 20000000
	end_sessions
	count weak -e '{r00c4,r01c4,r20c4,r04c4,r00c5}:uW' -- sharing loop 100000000
	bpfpmu func --json -o func -e '{instructions,branches}:u,cs' ./subject:user_leaf -- \
		./subject known 5
	BPFPMU_VMLINUX='' bpfpmu check -e "$a,{r1,r2,r3,r4,r5}" -o checked || echo "status $?" >status
}

test_groups() {
	in_guest "$(script_of inside_groups)"

	holds turns '[.[0].events[] | .running_ns] as $ran | .[0].events.r00c4.enabled_ns as $all |
		($ran[:3] | unique | length) == 1 and ($ran[3:] | unique | length) == 1 and
		(($ran[0] + $ran[3]) / $all | near(1; 0.1))'
	# With counters of their own, these would have had to take turns with the first.
	cat second lone >shared
	holds shared 'all(.[].events[]; .percent_counted == 100) and
		(.[0] | n("r00c4") | near(10010000; 10000))'
	has "$(<second.err)" '3 shared events'
	has "$(<weak.err)" 'does not fit the PMU; counting its events apart'
	holds weak '.[0].events | all(.scaled and .total != null)'
	holds func '.[0] | .calls == 10 and .events.instructions.min == 100'
	has "$(<checked)" '^ok +the group \{r00c4'
	has "$(<checked)" '^MISSING the group \{r1,'
	same "$(<status)" "status 1"
}

# One counter is left on each CPU, which would do for either event alone.
inside_starved_groups() {
	start_sessions 1 pinned bpfpmu stat -a -e r01c4:D,r02c4:D,r04c4:D
	count starved -e '{r00c4,r00c5}' -- sharing loop 1000000
	count pinned -e '{r00c4,r00c5}:D' -- sharing loop 1000000
	bpfpmu func --raw --json -o func -e '{r00c4,r00c5}' __x64_sys_umask -- sharing brief 3
	end_sessions
}

slow_test_a_group_counts_whole_or_not_at_all() {
	in_guest "$(script_of inside_starved_groups)"

	cat starved pinned func >all
	holds all 'length == 3 and all(.[].events[]; .total == null)'
	has "$(<starved.err)" 'the group \{r00c4,r00c5\} never had all of its counters'
}

# config FILE EVENT: how -v describes the event.
config() {
	awk -v name="$2," '/^bpfpmu/ { ours = $2 == name } ours && $1 ~ /^(type|config1?)$/ {
		printf "%s%s", count++ ? " " : "", $2 }' "$1"
}

inside_vendors() {
	local pmu cpu=0

	unset BPFPMU_VMLINUX
	count skylake -v -e mem_load_retired.l1_miss,BR_INST_RETIRED.ALL_BRANCHES:u \
		-e cpu/inst_retired.any_p/u,cycle_activity.stalls_total/edge/ -- sharing loop 1000000
	bpfpmu check --list-events >names
	bpfpmu stat -e mem_load_retired.l1_mis 2>typo || true
	PERF_CPUID=GenuineIntel-6-1 bpfpmu stat -e mem_load_retired.l1_miss 2>unknown || true
	PERF_CPUID=AuthenticAMD-25-11-1 bpfpmu check --list-events >zen4
	PERF_CPUID=GenuineIntel-6-55-4 bpfpmu check --list-events >skylakex
	PERF_CPUID=GenuineIntel-6-55-7 bpfpmu check --list-events >cascadelakex

	for pmu in /run/sys/bus/event_source/devices/cpu_{core,atom}; do
		mkdir -p "$pmu"
		cp -r /sys/bus/event_source/devices/cpu/format "$pmu"
		echo $((20 + cpu)) >"$pmu/type"
		echo $((cpu++)) >"$pmu/cpus"
	done
	SYSFS_PATH=/run/sys PERF_CPUID=GenuineIntel-6-97-2 bpfpmu check -v \
		-e br_inst_retired.cond,mem_load_retired.l1_miss,cpu_atom/cycles/ \
		>/dev/null 2>hybrid || true
}

# The codes are those of Intel's manuals.
test_vendors_names() {
	in_guest "$(script_of inside_vendors)"

	same "$(config skylake.err mem_load_retired.l1_miss)" "4 0x8d1"
	same "$(config skylake.err cycle_activity.stalls_total/edge/)" "4 0x40404a3"
	holds skylake '.[0] | (n("cpu/inst_retired.any_p/u") | near(1025000; 25000)) and
		(n("BR_INST_RETIRED.ALL_BRANCHES:u") | near(505000; 5000))'
	has "$(<names)" '^mem_load_retired\.l1_miss$'
	has "$(<typo)" 'did you mean mem_load_retired\.l1_miss'
	has "$(<unknown)" "no vendor's events for the CPU GenuineIntel-6-1\."
	has "$(<zen4)" '^ex_ret_instr$'
	lacks "$(<skylakex)" '^mem_load_retired\.local_pmm$'
	has "$(<cascadelakex)" '^mem_load_retired\.local_pmm$'
	same "$(config hybrid br_inst_retired.cond)" "21 0x7ec4 20 0x11c4"
	same "$(config hybrid mem_load_retired.l1_miss)" "20 0x8d1"
	same "$(config hybrid cpu_atom/cycles/)" 0x1500000000
}

inside_units() {
	local pmu=/run/sys/bus/event_source/devices/cpu events

	mkdir -p $pmu/events
	cp -r /sys/bus/event_source/devices/cpu/{type,format} $pmu
	echo event=0xc0 | tee $pmu/events/{slots,work} >/dev/null
	echo 4 >$pmu/events/slots.scale
	echo 2.5e-4 >$pmu/events/work.scale
	echo Joules >$pmu/events/work.unit
	events=(-e 'instructions:u,slots:u,cpu/work/u,task-clock')

	export SYSFS_PATH=/run/sys
	count json "${events[@]}" --prometheus prom -- sharing loop 1000000
	bpfpmu stat -x, -o csv "${events[@]}" -- sharing loop 1000000
	bpfpmu stat -o table "${events[@]}" -- sharing loop 1000000
}

test_scales_and_units() {
	in_guest "$(script_of inside_units)"

	holds json '.[0] | n("instructions:u") as $n | .events | map([.scale, .unit]) ==
		[[1, ""], [4, ""], [0.00025, "Joules"], [1e-6, "msec"]] and
		(.[] | .value / .scale / .total | near(1; 1e-9)) and ."slots:u".value == 4 * $n'
	has "$(<csv)" '^4[01][0-9]{5},,"slots:u",'
	has "$(<csv)" '^2[56][0-9]\.[0-9]{2},Joules,"cpu/work/u",'
	has "$(<csv)" '^[0-9]{1,4}\.[0-9]{2},msec,"task-clock",'
	has "$(<table)" '^ +4[01][0-9]{5} +slots:u'
	has "$(<table)" '^ +[0-9]{1,4}\.[0-9]{2}  msec +task-clock$'
	has "$(<prom)" '^bpfpmu_value_total\{event="cpu/work/u",unit="Joules"\} 2[56][0-9](\.[0-9]+)?$'
	has "$(<prom)" '^bpfpmu_events_total\{event="cpu/work/u"\} 10[0-9]{5}$'
}

check_all
