# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tests of "perf record --gate" that several suites run.
# The guest records, and the host reads what it wrote.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

$GUEST_CC -O0 -D_GNU_SOURCE -Wall -Wextra -Werror -pthread \
	"$TOP/tests/guest/workloads/regions.c" -o "$WORK/regions"
cd "$WORK"

# work() in regions.c takes 100 of these periods.
EVENT='-e instructions:u -c 20000'
MARKS='--gate-begin ./regions:begin_region --gate-end ./regions:end_region'
DRAW='--gate ./regions:draw'

# record NAME ARGUMENTS: a command for the guest.
record() {
	echo "perf record -BN --no-bpf-event --synth=mmap -o $1.data ${*:2} 2>$1.err ||
		{ cat $1.err; exit 1; };"
}

# attach NAME WORKLOAD ARGUMENTS: as record, for a process that is running already.
attach() {
	echo "rm -f /run/{ready,go}; ./regions $2 &
		until [ -e /run/ready ]; do sleep 0.1; done"
	record "$1" "${*:3} -p \$! -- sh -c \"trap 'exit 0' TERM; touch /run/go
		while grep -qs 'State:.[RSD]' /proc/\$!/status; do sleep 0.3; done\""
}

# The function of each sample in a recording.  For arm64, the perf in $BIN is the guest's.
functions() {
	"$BUILD/bin$SUFFIX/perf" script -f -i "$1.data" -F ip,sym "${@:2}" >"$1.samples" \
		2>"$1.script" || die "perf script cannot read $1.data" "$(<"$1.script")"
	awk '{ print $2 }' "$1.samples"
}

# samples NAME FUNCTION
samples() {
	functions "$1" | awk -v name="$2" '$0 == name { count++ } END { print count + 0 }'
}

# about NAME FUNCTION COUNT [PERCENT]: that many samples, give or take 10%.
about() {
	local count percent=${4:-10}

	count=$(samples "$1" "$2")
	((count * 100 >= $3 * (100 - percent) && count * 100 <= $3 * (100 + percent))) ||
		die "$1 has $count samples in $2, not about $3"
}

# outcome NAME WANTED BYSTANDER REGIONS UNBALANCED
outcome() {
	cat "$1.err"
	about "$1" wanted "$2"
	about "$1" bystander "$3"
	about "$1" unwanted 0
	has "$(<"$1.err")" "Gate saw $4 regions \($5 unbalanced, 0 missed\)"
}

# jostled NAME GATE: a command for the guest, after which none_is_lost NAME must hold.
jostled() {
	record "$1" "-e cs -c 1000 ${*:2} -- ./regions jostle"
}

none_is_lost() {
	cat "$1.err"
	has "$(<"$1.err")" 'Gate saw 5000 regions \(0 unbalanced, 0 missed\)'
}

# stays_inside NAME: its gate has missed something, has said so, and has sampled nothing outside.
stays_inside() {
	cat "$1.err"
	about "$1" unwanted 0
	has "$(<"$1.err")" 'Gate saw [1-9][0-9]* regions \([0-9]+ unbalanced, [1-9][0-9]* missed\)'
	has "$(<"$1.script")" 'The gate missed [1-9][0-9]* hits'
}

# The ends that any kernel skips.  The compiler has split $waits, so it takes a kretprobe.
skipped_ends() {
	local waits=do_epoll_pwait sleeps=syscalls:sys_enter_clock_nanosleep

	APPEND=preempt=full guest "$(record waiters "$EVENT --gate $waits -- ./regions waiters")
		$(record pair "$EVENT --gate-begin $waits --gate-end $waits%return -- ./regions waiters")
		$(record bpf "$EVENT --gate-begin $sleeps --gate-end hrtimer_nanosleep%return -- \
			./regions beside_bpf")"

	stays_inside bpf
	stays_inside waiters
	stays_inside pair
}

# share WORKLOAD [OPTION]: prints the gated run's interrupts, in percent of the ungated run's.
share() {
	# shellcheck disable=SC2016 # the guest expands it
	local pmis='awk "/^ *PMI:|arm-pmu/ { print \$2 + \$3 }" /proc/interrupts;' counts due

	mapfile -t counts < <(guest "$pmis $(attach plain "$1" "$EVENT")
		$pmis $(attach gated "$1" "$EVENT $DRAW ${2:-}") $pmis")
	due=$(samples plain wanted)
	((due >= 2000))
	outcome gated "$due" 0 3200 0 >&2
	echo $(((counts[2] - counts[1]) * 100 / (counts[1] - counts[0])))
}

# They get their share, though their event parks.
distant_regions() {
	local percent

	percent=$(share distant_frames --gate-park)
	((percent < 25)) || die "it took $percent% of the interrupts"
}

# Regions that nest, that overlap on two CPUs, and whose task is killed.
nesting_overlap_and_death() {
	local workload commands=

	for workload in nest overlap killed; do
		commands+=$(record "$workload-task" "$EVENT $MARKS -- ./regions $workload")
		commands+=$(record "$workload-system" \
			"$EVENT $MARKS --gate-scope system -a -- ./regions $workload")
	done
	guest "$commands"

	outcome nest-task 100 0 2 0
	outcome nest-system 100 0 2 0
	outcome overlap-task 100 0 2 0
	outcome overlap-system 100 100 2 0
	outcome killed-task 100 0 1 1
	outcome killed-system 100 100 1 1
}

test_a_region_follows_its_task_and_its_family() {
	guest "$(record all "$EVENT $DRAW -a -- ./regions migrate")
		$(record own "$EVENT $DRAW -- ./regions migrate")
		$(record family "$EVENT $DRAW -- ./regions family")
		$(record odd "$EVENT $DRAW -- ./regions odd_exits")"

	outcome all 100 0 1 0
	outcome own 100 0 1 0
	outcome family 400 0 3 0
	outcome odd 200 0 103 2
}
