#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build what the tests need, run the suites, and add up their TAP lines.
# Usage: run.sh test|test-full
#
# A suite is a script in tests/host/, if it boots nothing, or in tests/guest/.  Most keep
# one CPU busy, so two guests run at a time, and the host's suites use what time they leave.
# A line at the top of a suite can say otherwise:
#   # Runs: alone	it needs both CPUs
#   # Runs: full	alone, and only in "make test-full"
#
# Without BASE, the debug kernel is the newest base's, and all else the older one's.  "make
# test-full" then swaps the two, and runs again the guests of "make test", and each suite with:
#   # Bases: both
#
# PART= runs one part of "make test-full".  A suite that runs only there is a part by itself.  The
# others are in "host" or "guest", unless they have a line:
#   # Part: NAME
# What a part runs after the swap is another part, whose name ends in the newest base's version.
. "$(dirname "$0")/../scripts/lib.sh"

declare -A file_of runs part_of
suites=() later=()
[ "$1" != test-full ] || export TEST_FULL=1
for file in "$TOP"/tests/{guest,host}/*.sh; do
	suite=$(basename "$file" .sh)
	[ -z "${file_of[$suite]:-}" ] || die "two suites are called \"$suite\"" "Rename one."
	file_of[$suite]=$file
	runs[$suite]=$(sed -n 's/^# Runs: //p' "$file")
	part_of[$suite]=$(sed -n 's/^# Part: //p' "$file" | grep . || basename "${file%/*}")
	[ "${runs[$suite]}" != full ] || part_of[$suite]=$suite
	case ${runs[$suite]} in
	'') suites+=("$suite") ;;
	alone) later=("$suite" "${later[@]}") ;;
	full) [ "$1" != test-full ] || later+=("$suite") ;;
	*) die "${file#"$TOP"/} has \"Runs: ${runs[$suite]}\"" "Write \"alone\" or \"full\"." ;;
	esac
done
suites+=("${later[@]}")

[ "$GUEST_ARCH" != arm64 ] || suites=(arm64)
[ -z "${SUITES:-}" ] || read -ra suites <<<"$SUITES"
for suite in "${suites[@]}"; do
	[ -n "${file_of[$suite]:-}" ] || die "there is no suite \"$suite\"" \
		"The suites are the scripts in tests/host/ and tests/guest/."
	[[ $GUEST_ARCH != arm64 || $suite = arm64 ]] ||
		die "the suite \"$suite\" is for x86_64" "Leave ARCH out."
done

# Those that run again with the bases swapped.
again=()
for suite in "${suites[@]}"; do
	[[ $1 = test-full && -z $GIVEN_BASE ]] || break
	if [[ ${file_of[$suite]} = "$TOP"/tests/guest/* && ${runs[$suite]} != full ]] ||
	   grep -qx '# Bases: both' "${file_of[$suite]}"; then
		again+=("$suite")
	fi
done

# A line for each run of a suite: its part, and its name.
list_runs() {
	for suite in "${suites[@]}"; do echo "${part_of[$suite]} $suite"; done
	for suite in "${again[@]}"; do echo "${part_of[$suite]}-$NEWEST $suite"; done
}

if [ -n "${PART:-}" ]; then
	[ "$1" = test-full ] || die "PART= is for make test-full" "Use SUITES= with make test."
	[ "$PART" != list ] || { list_runs | cut -d ' ' -f 1 | sort -u; exit; }
	mapfile -t chosen < <(list_runs | awk '$1 == ENVIRON["PART"] { print $2 }')
	[ ${#chosen[@]} != 0 ] || die "there is no part \"$PART\"" "PART=list names them."
	suites=("${chosen[@]}") again=()
	[[ $PART != *-"$NEWEST" ]] || suites=() again=("${chosen[@]}")
fi

# Each suite chooses its own guests.
unset KERNEL SMP APPEND PMU SKID ACCEL IMAGE INITRD TIMEOUT CMD SIGNOFF GUEST_RM CONFIG MODULE
unset PART OLD NEW FUNC TREE_OPTIONS DIFF_OPTIONS
cd "$TOP"

# Background jobs ignore Ctrl-C, unless each has a process group to send it to.
set -m
stop_jobs() {
	local job

	for job in $(jobs -p); do
		kill -- "-$job" 2>/dev/null || true
	done
	wait 2>/dev/null
}
trap stop_jobs EXIT
# make passes on a signal that its whole group gets, and the second must not end stop_jobs.
trap 'trap "" INT TERM HUP; exit 130' INT TERM HUP

# The jobs that share the CPUs.  Each writes its exit status to descriptor 8 as it ends.
running=0
exec 8<> <(:)

# wait_until COUNT: no more jobs than that are running.  One that fails ends the run.
wait_until() {
	local status

	for (( ; running > $1; running--)); do
		read -r -u 8 status
		[ "$status" = 0 ] || exit 1
	done
}

start() {
	wait_until $((JOBS > 1))
	running=$((running + 1))
	(set +e; (set -e; "$@") 8>&-; echo $? >&8) &
}

# build NAME COMMAND...: through a pipe, as two cannot share a terminal's line of progress.
build() {
	local start=$SECONDS

	"${@:2}" </dev/null 2>&1 >/dev/null | cat >&2
	say "== build: $1 ($((SECONDS - start)) s)"
}

build_user_space() {
	build "programs of $BASE" scripts/build/programs.sh
	build "perf of $BASE" scripts/build/perf.sh
}

build_debug() {
	build "debug kernel of $BASE" env KERNEL=debug scripts/build/kernel.sh
	[ "$BASE" = "$SUITE_BASE" ] || build_user_space
}

build_all() {
	# Each build has long stretches on one CPU, so two run at a time.  All but QEMU's need a
	# tree.  A suite that needs another kernel builds it.
	[ "$GUEST_ARCH" != x86_64 ] || start build qemu scripts/build/qemu.sh
	build "tree of $BASE" scripts/series/tree.sh
	start build "kernel of $BASE" scripts/build/kernel.sh
	if [ "$GUEST_ARCH" = x86_64 ]; then
		set_base "$DEBUG_BASE"
		start build_debug
		set_base "$SUITE_BASE"
		start build "Debian's kernel" scripts/build/debian-kernel.sh 6.12
	fi
	start build_user_space
	wait_until 0
	[ "$GUEST_ARCH" != x86_64 ] || build "bpftool of $BASE" scripts/build/bpftool.sh guest
}

run_suite() {
	local log=$BUILD/logs/test-$1$SUFFIX.log status=0 start=$SECONDS

	"${@:2}" "${file_of[$1]}" </dev/null >"$log" 2>&1 9>&- || status=$?
	echo $status >"$log.status"
	printf '== %s (%d s)\n%s\n' "$1$SUFFIX" $((SECONDS - start)) "$(<"$log")"
}

# Two of these can run at once.  Whichever makes a suite's directory in $claims runs it.
run_idle_suites() {
	for suite in "${suites[@]}"; do
		if is_idle "$suite" && mkdir "$claims/$suite" 2>/dev/null; then
			run_suite "$suite" chrt --idle 0
		fi
	done
}

is_idle() {
	[[ -z ${runs[$1]} && ${file_of[$1]} = "$TOP"/tests/host/* ]] && ((JOBS > 1))
}

# run_all BASE DEBUG-BASE
run_all() {
	local suite claims=$BUILD/logs/claims

	export SUITE_BASE=$1 DEBUG_BASE=$2
	set_base "$1"
	build_all

	rm -rf "$claims"
	mkdir "$claims"
	run_idle_suites 8>&- &
	for suite in "${suites[@]}"; do
		ran+=("$suite$SUFFIX")
		! is_idle "$suite" || continue
		[ -z "${runs[$suite]}" ] || wait_until 0
		start run_suite "$suite"
		[ -z "${runs[$suite]}" ] || wait_until 0
	done
	wait_until 0
	run_idle_suites 8>&- &
	wait
}

lock_build
mkdir -p "$BUILD/logs"
ran=()
[ ${#suites[@]} = 0 ] || run_all "$BASE" "${GIVEN_BASE:-$NEWEST}"
suites=("${again[@]}")
[ ${#suites[@]} = 0 ] || run_all "$NEWEST" "$OLDER"

passed=0
failures=()
for suite in "${ran[@]}"; do
	log=$BUILD/logs/test-$suite.log
	status=$(<"$log.status")

	# Everything can run in our guest, so a skip is a failure.
	good=$(grep -a '^ok ' "$log" | grep -avic '# \(SKIP\|XFAIL\)' || true)
	mapfile -t bad < <(grep -aiE '^not ok |^ok .*# (SKIP|XFAIL)' "$log")
	if [ ${#bad[@]} = 0 ] && { [ "$status" != 0 ] || [ "$good" = 0 ]; }; then
		bad=("stopped with status $status after $good tests")
	fi
	passed=$((passed + good))
	failures+=("${bad[@]/#/$suite: }")
done

printf '== in all (%d s)\n\n' $SECONDS
[ ${#failures[@]} = 0 ] || printf 'FAILED %s\n' "${failures[@]}"
echo "$passed passed, ${#failures[@]} failed"
[ ${#failures[@]} = 0 ]
