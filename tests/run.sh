#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build what the tests need, run the suites, and add up their TAP lines.
# Usage: run.sh test|test-full
. "$(dirname "$0")/../scripts/lib.sh"

suites=(lint tree series guest emulator selftests costs samples conformance)
kernels=(release debug)
if [ "$1" = test-full ]; then
	suites+=(stock bisect)
	kernels+=(stock)
fi
[ -z "${SUITES:-}" ] || read -ra suites <<<"$SUITES"
for suite in "${suites[@]}"; do
	if [ ! -x "$TOP/tests/$suite.sh" ] || [ "$suite" = run ]; then
		die "there is no suite \"$suite\"" "The suites are the scripts in tests/."
	fi
done

# Each suite chooses its own guests.
unset KERNEL SMP APPEND PMU ACCEL TIMEOUT CMD SIGNOFF
cd "$TOP"

lock_build
scripts/qemu.sh
for kernel in "${kernels[@]}"; do
	KERNEL=$kernel scripts/kernel.sh >/dev/null
done
scripts/programs.sh

passed=0
failures=()
for suite in "${suites[@]}"; do
	log=$BUILD/logs/test-$suite.log
	echo "== $suite"
	status=0
	"tests/$suite.sh" </dev/null 2>&1 | tee "$log" || status=$?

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
