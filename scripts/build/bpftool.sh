#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build bpftool, and print its path.  It makes the skeletons of our programs and of perf.
# Usage: bpftool.sh [guest]
#
# The guest's has BPF programs of its own, which "prog profile" needs, and is linked into $BIN.
# They take their types from a kernel, which must have been built.
. "$(dirname "$0")/../lib.sh"

name=${1:+guest-}bpftool
out=$BUILD/programs$SUFFIX/$name
skeletons=(VMLINUX_BTF=)
[ $# = 0 ] || skeletons=(VMLINUX_BTF="$(kernel_dir "$(kernel_name)")/vmlinux" CLANG="$CLANG"
	feature-clang-bpf-co-re=1 LLVM_STRIP=true)

# Nothing optional, so that it is the same on every host.
build() {
	mkdir -p "$out"
	make -C "$TREE/tools/bpf/bpftool" -j"$JOBS" CC="ccache gcc" HOSTCC="ccache gcc" \
		OUTPUT="$out/" FEATURE_TESTS= FEATURE_DISPLAY= "${skeletons[@]}"
}

lock_build
"$TOP/scripts/series/tree.sh"

key=$(tree_key tools/{bpf/bpftool,include,lib/bpf})
if ! is_stamped "$out/stamp" "$key"; then
	rm -f "$out/stamp"
	step "$name$SUFFIX" "Building $BASE's bpftool${1:+ for the guest}" build
	echo "$key" >"$out/stamp"
fi
[ $# = 0 ] || ln -sfr "$out/bpftool" "$BIN"
echo "$out/bpftool"
