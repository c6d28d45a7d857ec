#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The release kernel against the stock one.
. "$(dirname "$0")/lib.sh"

KERNEL=stock "$TOP/scripts/kernel.sh" >/dev/null

for kernel in stock release; do
	# Stock exceeds the ceilings, which is not the question here.
	KERNEL=$kernel APPEND=mitigations=off guest 'cost_bench 2>&1 || true' |
		sed -n 's/^# figure: //p' >"$WORK/$kernel"
done
paste "$WORK/stock" "$WORK/release" |
	awk 'BEGIN { printf "# %-18s %6s %6s\n", "emulated", "stock", "ours" }
	     { printf "# %-18s %6d %6d\n", $1, $2, $4 }'

# holds FIGURE CONDITION, in terms of "stock" and "ours"
holds() {
	local stock ours

	stock=$(sed -n "s/^$1 //p" "$WORK/stock")
	ours=$(sed -n "s/^$1 //p" "$WORK/release")
	((stock > 0 && ours > 0 && ($2)))
}

test_the_samples_run_on_stock() {
	KERNEL=stock expect 0 guest "$TOP/scripts/run-samples.sh"
}

check "a read takes at most 1/3" holds read_twice 'ours * 3 <= stock'
check "a read with times takes at most 3/5" holds read_value_twice 'ours * 5 <= stock * 3'
check "fexit wastes at least 6 fewer entries" holds fexit 'ours + 6 <= stock'
check_all
