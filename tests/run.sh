#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build what the tests need, run the suites, and add up their TAP lines.
# Usage: run.sh test|test-full
#
# A suite is a script in tests/host/, if it boots nothing, or in tests/guest/.  Most keep
# one CPU busy, so two run at a time.  A line at the top of a suite can say otherwise:
#   # Runs: alone	it needs both CPUs
#   # Runs: full	alone, and only in "make test-full"
. "$(dirname "$0")/../scripts/lib.sh"

declare -A file_of runs
suites=() later=()
[ "$1" != test-full ] || export TEST_FULL=1
for file in "$TOP"/tests/{guest,host}/*.sh; do
	suite=$(basename "$file" .sh)
	[ -z "${file_of[$suite]:-}" ] || die "two suites are called \"$suite\"" "Rename one."
	file_of[$suite]=$file
	runs[$suite]=$(sed -n 's/^# Runs: //p' "$file")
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

# Each suite chooses its own guests.
unset KERNEL SMP APPEND PMU ACCEL IMAGE INITRD TIMEOUT CMD SIGNOFF
cd "$TOP"

lock_build
# A suite that needs another kernel builds it.
scripts/build/kernel.sh >/dev/null
if [ "$GUEST_ARCH" = x86_64 ]; then
	KERNEL=debug scripts/build/kernel.sh >/dev/null
	scripts/build/qemu.sh
	scripts/build/debian-kernel.sh 6.12 >/dev/null
fi
scripts/build/programs.sh
scripts/build/perf.sh

run_suite() {
	local log=$BUILD/logs/test-$1.log status=0 start=$SECONDS

	"${file_of[$1]}" </dev/null >"$log" 2>&1 || status=$?
	echo $status >"$log.status"
	printf '== %s (%d s)\n%s\n' "$1" $((SECONDS - start)) "$(<"$log")"
}

# Background jobs ignore Ctrl-C, unless each has a process group to send it to.
set -m
trap 'while kill %% 2>/dev/null; do wait %% || true; done; exit 130' INT TERM

for suite in "${suites[@]}"; do
	if [ -z "${runs[$suite]}" ] && ((JOBS > 1)); then
		(($(jobs -pr | wc -l) < 2)) || wait -n
		run_suite "$suite" &
	else
		wait
		run_suite "$suite" &
		wait
	fi
done
wait

passed=0
failures=()
for suite in "${suites[@]}"; do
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

echo
[ ${#failures[@]} = 0 ] || printf 'FAILED %s\n' "${failures[@]}"
echo "$passed passed, ${#failures[@]} failed"
[ ${#failures[@]} = 0 ]
