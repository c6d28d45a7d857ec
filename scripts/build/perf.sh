#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the series' perf, and link it into $BIN.
# With a commit of the tree, build that one's instead, and print its path.
. "$(dirname "$0")/../lib.sh"

commit=${1:-}
# The other lies to its source as ours does, so that ccache serves both.
root=$BUILD${commit:+/other}
out=$OUT${commit:+/other}/programs$SUFFIX/perf
source=$root/linux$SUFFIX

# Unoptimised and with little that is optional, as it is built for every checkout.
# 6.12.122's jitdump.c lacks the header of strlcpy(), which Debian 12's glibc needs.
# DEBUG=1 turns assertions on.  maps.c's would abort a recording, as an unpatched kernel
# reports BPF trampolines that overlap the programs after them.
build() {
	[ -z "$commit" ] || check_out "$commit" "$source"
	mkdir -p "$out/util/bpf_skel" "$BIN"
	if [ "$GUEST_ARCH" = arm64 ]; then
		export PKG_CONFIG_SYSROOT_DIR=$GUEST_ROOT
		export PKG_CONFIG_LIBDIR=$GUEST_ROOT/usr/lib/aarch64-linux-gnu/pkgconfig
		CLANG+=" --sysroot=$GUEST_ROOT"
	fi
	make -C "$source/tools/perf" -f Makefile.perf -j"$JOBS" O="$out" "${CROSS[@]}" \
		PKG_CONFIG=pkg-config CC="$GUEST_CC" \
		HOSTCC="ccache gcc" CLANG="$CLANG" DEBUG=1 BUILD_BPF_SKEL=1 BPFTOOL="$bpftool" \
		EXTRA_CFLAGS=-g0 NO_{AUXTRACE,BABELTRACE2,CAPSTONE,GTK2,JEVENTS,JVMTI,RUST,SDT}=1 \
		NO_LIB{AUDIT,BABELTRACE,BFD,CAP,CRYPTO,DEBUGINFOD,LLVM,NUMA,PERL,PFM4}=1 \
		NO_{LIBPYTHON,LIBUNWIND,LZMA,SHELLCHECK,SLANG}=1 \
		CFLAGS_jitdump.o='-include linux/string.h' CFLAGS_maps.o=-DNDEBUG=1 "$out/perf"
	[ -n "$commit" ] || ln -sfr "$out/perf" "$BIN"
}

lock_build
"$TOP/scripts/series/tree.sh"
[ "$GUEST_ARCH" = x86_64 ] || "$TOP/scripts/build/arm64-root.sh"

if [ -n "$commit" ]; then
	kept=$root/$(linux_git rev-parse "$commit:tools")
	if [ ! -d "$kept" ]; then
		bpftool=$("$TOP/scripts/build/bpftool.sh")
		step other-perf "Building perf as of $commit" build
		install -D "$out/perf" "$kept.new/perf"
		mv "$kept.new" "$kept"
	fi
	echo "$kept/perf"
	exit
fi

key=$(tree_key tools/{arch,build,include,lib,perf})
if ! is_stamped "$out/stamp" "$key"; then
	bpftool=$("$TOP/scripts/build/bpftool.sh")
	rm -f "$out/stamp"
	step "perf-$GUEST_ARCH$SUFFIX" "Building $BASE's perf" build
	echo "$key" >"$out/stamp"
fi
