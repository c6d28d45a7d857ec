# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the suites use its variables
# A change of known cost to one kernel function, for "make compare" to find.

# For sed on fs/open.c: 100 rounds of two instructions, after one to set them up.
ADD_LOOP='/^static int do_dentry_open(/,/^}/s/^\tpath_get(/\tfor (int i = 0; i < 100; i++)\n\t\tbarrier();\n&/'

# shellcheck disable=SC2016 # the guest expands it
OPENS='touch /run/f; cat $(yes /run/f | head -n 200)'

# names_the_loop OUTPUT: the first change in it is the loop's.
names_the_loop() {
	has "$(grep -m 1 -E ' (up|down) ' <<<"$1")" '^ +\+20[0-9]\.[0-9] .* up +do_dentry_open\>'
}
