# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the suites use its variables
# A change of known cost to one kernel function, for "make compare" to find.

# On later kernels the probes' cost goes by each build's addresses, so it takes a larger change.
NOPS=200 LEEWAY=10
[ "$BASE" = "$OLDER" ] || NOPS=400 LEEWAY=50

# For sed on fs/open.c.
ADD_NOPS='/^static int do_dentry_open(/,/^}/s/^\tpath_get(/\tasm(".rept '$NOPS'; nop; .endr");\n&/'

# shellcheck disable=SC2016 # the guest expands it
OPENS='touch /run/f; cat $(yes /run/f | head -n 200)'

# names_the_change OUTPUT: the first change in it is that one.
names_the_change() {
	local first change

	first=$(grep -m 1 -E ' (up|down) ' <<<"$1")
	has "$first" '^ +\+[0-9]+\.[0-9] .* up +do_dentry_open\>'
	change=$((${first%%.*}))
	((change >= NOPS - LEEWAY && change < NOPS + LEEWAY))
}
