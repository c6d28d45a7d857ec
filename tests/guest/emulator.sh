#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: alone
# The emulated PMU, on bare metal and through the kernel's own drivers.
. "$(dirname "$0")/../lib/suite.sh"

export KERNEL=debug

SKYLAKE=Skylake-Client,check=off,pmu=on
# The kinds that qemu/tests/bare knows, by the options that emulator.rst gives.
declare -A CPU=(
	[on]=$SKYLAKE [v3]="$SKYLAKE,pmu-version=3" [arch]="$SKYLAKE,pmu-version=5,model=143"
	[spr]="$SKYLAKE,pmu-model=spr" [core]="$SKYLAKE,pmu-model=hybrid"
	[atom]="$SKYLAKE,pmu-model=hybrid" [amd]="EPYC-Milan,check=off,pmu=on,model=17"
)

emulator() {
	timeout 60 "$BUILD/qemu/obj/qemu-system-x86_64" -L /usr/share/qemu -L /usr/share/seabios \
		-nodefaults -display none -no-reboot "$@" </dev/null
}

# bare_metal KIND [SKID [SEED]]: prints TAP.
bare_metal() (
	use_kernel debug
	emulator -smp 2 -serial stdio -cpu "${CPU[$1]},pmu-skid=${2:-0},pmu-seed=${3:-0}" \
		-kernel "$PROGRAMS/emulator/bare_metal" -append "$1 ${2:-0}"
)

# bare_metal_tests KIND [SKID]
bare_metal_tests() {
	{
		echo "# \$ bare_metal_test $*"
		bare_metal "$@" 2>&1 || echo "not ok - QEMU failed or hung on $1"
	} | follow_plans
}

# The driver prints its line in pieces, and another message can come between two.
boot_line_has() {
	local piece

	for piece; do
		has "$out" "$piece"
	done
}

test_the_driver_finds_it_on_every_cpu() {
	SMP=4 expect 0 guest 'dmesg; pmu_write_cycles'
	boot_line_has 'Skylake events' '32-deep LBR' 'full-width counters' 'Intel PMU driver'
	same "$(grep -cE '^ +[0-3]  [1-9][0-9]*$' <<<"$out")" 4
}

# finds_kind KIND BOOT: with no unchecked MSR, which fails a guest.
finds_kind() {
	local xsaves='XSAVE Architectural LBR' samples='emulator_sample_test -t lbr_filters_by_kind'

	PMU=$1 expect 0 "$2" "set -e; dmesg; $samples; echo /sys/devices/cpu*/events/slots
		grep -s '' /sys/devices/cpu_*/cpus || true"
	case $1 in
	on | v3) boot_line_has 'Skylake events' '32-deep LBR' ;;
	arch)
		boot_line_has 'Architectural LBR' 'Sapphire Rapids events' '32-deep LBR'
		lacks "$out" "$xsaves"
		;;
	spr) boot_line_has "$xsaves" 'Sapphire Rapids events' '^/sys/devices/cpu/events/slots$' ;;
	hybrid)
		boot_line_has "$xsaves" 'Alderlake Hybrid events' 'cpu_core/cpus:0,2$' \
			'cpu_atom/cpus:1,3$' '^/sys/devices/cpu_core/events/slots$'
		;;
	amd) boot_line_has '16-deep LBR' 'core perfctr' 'AMD PMU driver' ;;
	esac
}

slow_test_the_drivers_find_the_other_kinds() {
	local kind

	for kind in arch spr hybrid amd; do
		finds_kind $kind guest
	done
}

# They have more drivers than ours, to read MSRs that may fault.
slow_test_debians_kernels_find_every_kind() {
	local kind series

	for series in 6.1 6.12; do
		for kind in on v3 arch spr hybrid amd; do
			DEBIAN=$series finds_kind $kind on_debian_kernel
		done
	done
}

# L1-dcache-loads, and branches with a cmask and with inv.
slow_test_events_without_a_model_are_reported() {
	local code

	expect 0 guest '! pmu_write_cycles r81d0 && ! pmu_write_cycles r20000c4 &&
		! pmu_write_cycles r18000c4'
	same "$out" ""
	for code in r81d0 r20000c4 r18000c4; do
		same "$(grep -c "PMU event $code is not modelled" <<<"$err")" 1
		has "$err" "$code counted nothing"
	done
}

test_the_seed_decides_the_skids() {
	local first

	first=$(bare_metal on 7 1 | grep '^# skids')
	same "$(bare_metal on 7 1 | grep '^# skids')" "$first"
	expect 0 bare_metal on 7 2
	has "$out" '^# skids'
	lacks "$out" "^$first$"
}

# refused CPU MESSAGE
refused() {
	expect 1 emulator -cpu "$1"
	has "$err" "$2"
}

test_bad_options_are_refused() {
	refused "$SKYLAKE,pmu-version=9" 'pmu-version must be'
	refused "$SKYLAKE,pmu-model=zen" 'pmu-model must be spr or hybrid'
	refused "$SKYLAKE,pmu-model=spr,pmu-version=3" 'leave pmu-version out'
	refused "${CPU[amd]},pmu-model=spr" 'needs an Intel CPU'
	refused "$SKYLAKE,pmu-skid=1001" 'pmu-skid must be from 0 to 1000'
	refused "$SKYLAKE,pmu=off,pmu-skid=1" 'need pmu=on'
}

test_bad_skids_are_refused() {
	local skid

	for skid in -1 1001 many '5,' 5,x 5,1,2; do
		SKID=$skid expect 1 guest true
		has "$err" "SKID=$skid is not N or N,SEED"
	done
	SKID=5 PMU=off expect 1 guest true
	has "$err" 'needs the emulated PMU'
}

check_all
for kind in on v3 arch spr core atom amd; do
	bare_metal_tests $kind
done
for kind in v3 spr amd; do
	bare_metal_tests $kind 7
done
kselftests emulator_count_test emulator_sample_test emulator_patch_test
full || exit 0
echo "# perfmon v3"
PMU=v3 kselftests emulator_sample_test
echo "# architectural LBR"
PMU=arch kselftests emulator_sample_test
echo "# architectural LBR with XSAVES"
PMU=spr kselftests emulator_sample_test
echo "# each kind of core"
PMU=hybrid kselftests "taskset -c 0,2 emulator_sample_test" "taskset -c 1,3 emulator_sample_test"
echo "# AMD, which has 16 entries and no call stack"
PMU=amd kselftests "emulator_sample_test -T lbr_has_32_entries_and_freezes \
	-T lbr_records_system_calls -T lbr_call_stack -T lbr_call_stack_follows_its_task"
echo "# -icount"
ACCEL=icount kselftests emulator_sample_test
