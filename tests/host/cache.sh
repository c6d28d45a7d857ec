#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The compiler cache, as the kernel's build uses it.
. "$(dirname "$0")/../lib/suite.sh"

cd "$WORK"
export CCACHE_DIR=$WORK/ccache

# compile SOURCE: by the rule and the compiler that Kbuild would have.
compile() {
	# shellcheck disable=SC2016 # make expands it
	printf 'all:\n\t$(CC) -Wp,-MMD,out.d -c -o out.o %s\n' "$1" >Makefile
	kbuild "$WORK" "$WORK"
}

test_an_included_file_is_never_stale() {
	local text

	echo '.incbin "payload"' >piggy.S
	for text in older newer; do
		echo $text >payload
		compile piggy.S
		grep -q $text out.o
	done
}

test_other_sources_are_cached() {
	echo 'int one = 1;' >plain.c
	compile plain.c
	ccache --zero-stats
	compile plain.c
	has "$(ccache --print-stats)" '^direct_cache_hit\s1$'
}

check_all
