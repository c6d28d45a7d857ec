#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run pmu_bench on the stock and release kernels, and print them side by side.  Measure our
# tools and their peers on the release kernel.
# Leaves the raw figures, the table, the JSON and the charts in build/bench, or for the
# newest base in build/bench-VERSION.  Another PMU than the default adds -KIND, and skid -skid.
. "$(dirname "$0")/../lib.sh"

kind=${PMU:-on}
[[ ! $kind =~ ^(off|dead)$ ]] ||
	die "PMU=$kind counts nothing, so there is nothing to measure" "Choose another PMU."
run=$SUFFIX
[ "$kind" = on ] || run+=-$kind
run+=${SKID:+-skid}
out=$BUILD/bench$run
case ${JSON:-0} in
0) shown=table.txt ;;
1) shown=bench.json ;;
*) die "JSON=$JSON is neither 0 nor 1" ;;
esac

emulated=--emulated
[ "${ACCEL:-tcg}" != kvm ] || emulated=

# in_guest KERNEL COMMAND-LINE COMMAND
in_guest() {
	KERNEL=$1 APPEND="$2 ${APPEND:-}" TIMEOUT=${TIMEOUT:-1800} "$TOP/scripts/guest.sh" "$3"
}

# measure KERNEL BOOT COMMAND-LINE [PART...]
measure() {
	in_guest "$1" "$3" "echo version \$(uname -r)
		echo mitigations \$(dmesg | grep -o -e 'V2 : Mitigation: .*' -e 'return thunk: .*')
		pmu_bench $emulated ${*:4}" >"$out.new/$1-$2.txt"
}

measure_all() {
	local perf=

	measure "$1" off mitigations=off
	in_guest "$1" mitigations=off "$TOP/scripts/bench/tool.sh" >>"$out.new/$1-off.txt"
	# These compare the tools, and so have one kernel.
	[ "$1" != stock ] || perf=$unpatched
	in_guest release mitigations=off "$TOP/scripts/bench/sharing.sh $perf" \
		>>"$out.new/$1-off.txt"
	[ "$1" = stock ] || in_guest release mitigations=off "$TOP/scripts/bench/calls.sh $emulated" \
		>>"$out.new/$1-off.txt"
	measure "$1" default "" waste
	measure "$1" thunks indirect_target_selection=force waste
}

lock_build
"$TOP/scripts/build/qemu.sh"
for kernel in release stock; do
	KERNEL=$kernel "$TOP/scripts/build/kernel.sh" >/dev/null
done
"$TOP/scripts/build/programs.sh"
"$TOP/scripts/build/perf.sh"
unpatched=$("$TOP/scripts/build/perf.sh" base)

# A run that fails leaves the last one's results in place.
rm -rf "$out.new"
mkdir -p "$out.new"
for kernel in stock release; do
	step "bench-$kernel$run" "Measuring the $kernel kernel of $BASE" measure_all $kernel
	cat "$BUILD/logs/bench-$kernel$run.log" >&2
done
"$TOP/scripts/bench/report.py" "$out.new" "${ACCEL:-tcg}" "$kind"
rm -rf "$out"
mv "$out.new" "$out"

cat "$out/$shown"
say "==> The table, the JSON and the charts are in ${out#"$TOP"/}/"
