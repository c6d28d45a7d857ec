#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: alone
# The emulated PMU, through the kernel's own drivers.
. "$(dirname "$0")/../lib/suite.sh"

export KERNEL=debug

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

slow_test_the_drivers_find_the_other_kinds() {
	PMU=arch expect 0 guest dmesg
	boot_line_has 'Architectural LBR' 'Sapphire Rapids events' '32-deep LBR'
	PMU=amd expect 0 guest dmesg
	boot_line_has '16-deep LBR' 'core perfctr' 'AMD PMU driver'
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

test_unknown_version_is_refused() {
	expect 1 "$BUILD/qemu/obj/qemu-system-x86_64" -nodefaults -display none \
		-cpu Skylake-Client,check=off,pmu=on,pmu-version=9
	has "$err" 'pmu-version must be'
}

check_all
kselftests emulator_count_test emulator_sample_test emulator_patch_test
full || exit 0
echo "# perfmon v3"
PMU=v3 kselftests emulator_sample_test
echo "# architectural LBR"
PMU=arch kselftests emulator_sample_test
echo "# AMD, which has 16 entries and no call stack"
PMU=amd kselftests "emulator_sample_test -T lbr_has_32_entries_and_freezes \
	-T lbr_records_system_calls -T lbr_call_stack"
echo "# -icount"
ACCEL=icount kselftests emulator_sample_test
