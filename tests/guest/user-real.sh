#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# Debian's programs give the same output and status with every function traced as without.
. "$(dirname "$0")/../lib/user.sh"

# unharmed own|libc NAME...
unharmed() {
	local name

	TIMEOUT=3000 guest "./real.sh $*"
	for name in "${@:2}"; do
		cat "$name-$1.out"
		cmp "$name-$1.plain" "$name-$1.out"
		holds "$name-$1.json" 'map(select(.calls > 0)) | length > 20'
	done
}

slow_test_all_of_bash() {
	unharmed own bash
}

test_all_of_libc_under_bash() {
	unharmed libc bash
}

slow_test_all_of_python_gofmt_and_apt() {
	unharmed own python gofmt apt
}

slow_test_all_of_libc_under_python_and_apt() {
	unharmed libc python apt
}

check_all
