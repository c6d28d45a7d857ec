#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the host's bpftool, which makes the skeletons of our programs and of perf, and
# print its path.
. "$(dirname "$0")/../lib.sh"

out=$BUILD/programs$SUFFIX/bpftool

# Nothing optional, so that it is the same on every host.
build() {
	mkdir -p "$out"
	make -C "$TREE/tools/bpf/bpftool" -j"$JOBS" CC="ccache gcc" HOSTCC="ccache gcc" \
		OUTPUT="$out/" FEATURE_TESTS= FEATURE_DISPLAY= VMLINUX_BTF=
}

lock_build
"$TOP/scripts/series/tree.sh"

key=$(tree_key tools/{bpf/bpftool,include,lib/bpf})
if ! is_stamped "$out/stamp" "$key"; then
	rm -f "$out/stamp"
	step "bpftool$SUFFIX" "Building $BASE's bpftool" build
	echo "$key" >"$out/stamp"
fi
echo "$out/bpftool"
