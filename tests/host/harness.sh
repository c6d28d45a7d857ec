#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness itself: a test that did not run, or a build that failed, is no success.
# shellcheck disable=SC2016 # the stand-ins expand their own
. "$(dirname "$0")/../lib/suite.sh"

# tap COMMAND LINE...
tap() {
	printf '%s\n' "# \$ $1" "${@:2}" '# $ true' | follow_plans
}

test_a_plan_that_is_kept_passes() {
	same "$(tap 'a_test -t one' 'TAP version 13' 1..1 'ok 1 global.one')" 'ok 1 global.one'
}

test_a_plan_that_is_not_kept_fails() {
	has "$(tap a_test 1..2 'ok 1 global.one')" '^not ok - a_test planned 2 tests, and ran 1$'
	has "$(tap 'a_test -f gone' 1..0)" '^not ok .* ran 0$'
	has "$(tap a_test)" '^not ok .* planned no tests'
}

test_a_renamed_test_fails() {
	has "$(tap 'a_test -t one -t on' 1..1 'ok 1 global.one')" '^not ok - a_test has no test on$'
}

# script PATH COMMANDS
script() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# A repository whose builds only note that they ran, and that has one suite of each kind.
start() {
	local name

	rm -rf "$WORK/repo"
	mkdir -p "$WORK/repo"/{scripts/{build,series},tests/{guest,host}}
	cd "$WORK/repo"
	cp "$TOP/scripts/lib.sh" scripts
	cp "$TOP/tests/run.sh" tests
	for name in series/tree build/{kernel,qemu,debian-kernel,programs,perf,bpftool}; do
		script "scripts/$name.sh" "echo ${name#*/}\$KERNEL-\$BASE\$LINUX >>built"
	done
	script tests/host/first.sh 'echo ok 1'
	script tests/guest/second.sh 'echo ok 1'
	script tests/guest/third.sh $'# Runs: alone\necho ok 1'
	script tests/guest/fourth.sh $'# Runs: full\necho ok 1'
	unset SUITES BASE LINUX OTHER_LINUX
}

test_everything_is_built_and_run_once() {
	local jobs

	for jobs in 1 2; do
		start
		JOBS=$jobs expect 0 tests/run.sh test
		same "$(sort built)" "$(printf '%s\n' {debian-kernel,kernel,qemu,tree}-"$OLDER" \
			{perf,programs}-{"$OLDER","$NEWEST"} "kerneldebug-$NEWEST" "bpftool-$OLDER" | sort)"
		has "$out" '^3 passed, 0 failed$'
	done
	BASE=$OLDER expect 0 tests/run.sh test-full
	has "$out" '^4 passed, 0 failed$'
}

# Its guests print the base of each kernel.
pairs() {
	start
	mkdir tests/lib
	cp "$TOP/tests/lib/suite.sh" tests/lib
	script scripts/guest.sh 'printf " %s" "$KERNEL$BASE$LINUX"'
	script tests/guest/second.sh 'exec bash -c ". tests/lib/suite.sh
		printf ok; guest; KERNEL=debug guest; use_kernel debug; guest; KERNEL= guest; echo"'
	expect 0 env "${@:2}" tests/run.sh "$1"
}

test_the_kernels_are_paired_with_the_bases() {
	pairs test LINUX=/mine
	has "$out" "^ok $OLDER/mine debug$NEWEST debug$NEWEST $OLDER/mine\$"
	lacks "$(<built)" "$NEWEST/mine"

	pairs test "BASE=$NEWEST"
	has "$out" "^ok $NEWEST debug$NEWEST debug$NEWEST $NEWEST\$"
	lacks "$(<built)" "$OLDER"

	pairs test-full
	has "$out" "^ok $OLDER debug$NEWEST debug$NEWEST $OLDER\$"
	has "$out" "^ok $NEWEST debug$OLDER debug$OLDER $NEWEST\$"
	has "$(<built)" "^kerneldebug-$OLDER\$"
	has "$out" '^6 passed, 0 failed$'
}

test_the_parts_make_up_the_full_run() {
	local part all=()

	start
	script tests/guest/fifth.sh $'# Part: apart\necho ok 1'
	PART=list expect 0 tests/run.sh test-full
	same "$(xargs <<<"$out")" "apart apart-$NEWEST fourth guest guest-$NEWEST host"
	for part in $out; do
		all+=("$(PART=$part tests/run.sh test-full | grep -oP '^== \K\S+(?= \()')")
	done
	same "$(printf '%s\n' "${all[@]}" | sort)" \
		"$(tests/run.sh test-full | grep -oP '^== \K\S+(?= \()' | sort)"

	PART=gest expect 1 tests/run.sh test-full
	has "$err" 'there is no part "gest"'
}

test_a_build_that_fails_ends_the_run() {
	local name

	for name in series/tree build/{kernel,qemu,debian-kernel,programs,perf,bpftool}; do
		start
		script "scripts/$name.sh" 'exit 1'
		JOBS=2 expect 1 tests/run.sh test
		lacks "$out" passed
	done
}

test_a_suite_that_stops_or_skips_fails() {
	start
	script tests/host/first.sh 'echo ok 1; exit 3'
	script tests/guest/second.sh 'echo "ok 1 # SKIP"'
	script tests/guest/third.sh true
	expect 1 tests/run.sh test
	has "$out" '^1 passed, 3 failed$'
}

test_an_interruption_leaves_nothing_running() {
	local name pid

	for name in scripts/build/qemu tests/host/first; do
		start
		script "$name.sh" 'echo $$ >pid.new; mv pid.new pid; exec sleep 600'
		JOBS=2 tests/run.sh test &
		until [ -e pid ]; do sleep 0.1; done
		# The later ones arrive as it is stopping its jobs.
		while kill $! 2>/dev/null; do sleep 0.001; done
		expect 130 wait $!
		pid=$(<pid)
		timeout 10 tail --pid="$pid" -s 0.1 -f /dev/null || { kill "$pid"; false; }
		flock -w 10 build/lock true
	done
}

check_all
