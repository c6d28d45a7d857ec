#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# The corpus of bpfpmu why, on a kernel without the series and on one that clang has compiled.
. "$(dirname "$0")/../lib/why.sh"

# The probes overwrite the LBR, so one failure has its chain, and its line only if the calls tell.
test_unpatched() {
	export KERNEL=stock
	"$TOP/scripts/build/kernel.sh" >/dev/null
	score stock-once 1 0
	scores stock-once 90 30
	score stock-repeated 10 500
	scores stock-repeated 90 80
}

test_clang() {
	# clang gives an inlined function's condition the line that tests its result.
	local elsewhere=(timer_nsec unshare_user)

	# It finds a callee's errno equal to a constant, and returns the constant.
	[ "$BASE" != "$OLDER" ] || elsewhere+=(exec_text)

	export KERNEL=clang
	"$TOP/scripts/build/kernel.sh" >/dev/null
	score clang 1 0
	scores clang 80 75 "${elsewhere[@]}"
}

check_all
