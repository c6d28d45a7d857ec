#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# The README's "make run", as a new user types it on a bare Debian 12.
. "$(dirname "$0")/../lib/bare.sh"

# The one thing that a new user lacks: with it this takes minutes.
lend_the_compiler_cache() {
	mkdir -p "$home/.cache/bpf-pmu"
	cp -r "$CCACHE_DIR" "$home/.cache/bpf-pmu/ccache"
	in_root chown -R user: /home/user
}

check "a bare Debian 12" bare_debian bookworm
check "it has our compiler cache" lend_the_compiler_cache
check "make run ends as the README shows" make_run_ends_as_shown
rm -rf --one-file-system "$root"
