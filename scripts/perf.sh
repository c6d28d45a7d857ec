#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the series' perf, and link it into build/bin.
. "$(dirname "$0")/lib.sh"

out=$BUILD/programs/perf

# Unoptimised and with little that is optional, as it is built for every checkout.
# 6.12.122's jitdump.c lacks the header of strlcpy(), which Debian 12's glibc needs.
build() {
	mkdir -p "$out" "$BUILD/bin"
	make -C "$TREE/tools/perf" -f Makefile.perf -j"$JOBS" O="$out" \
		CC="ccache gcc" HOSTCC="ccache gcc" CLANG="$CLANG" DEBUG=1 BUILD_BPF_SKEL=1 \
		EXTRA_CFLAGS=-g0 NO_{AUXTRACE,CAPSTONE,DEMANGLE,GTK2,JEVENTS,JVMTI,SDT}=1 \
		NO_LIB{AUDIT,BABELTRACE,BFD,CAP,CRYPTO,DEBUGINFOD,LLVM,NUMA,PERL,PFM4}=1 \
		NO_{LIBPYTHON,LIBUNWIND,LIBZSTD,LZMA,SHELLCHECK,SLANG}=1 \
		CFLAGS_jitdump.o='-include linux/string.h' "$out/perf"
	ln -sfr "$out/perf" "$BUILD/bin"
}

lock_build
"$TOP/scripts/tree.sh"

key=$(tree_key tools/{arch,build,include,lib,perf})
if ! is_stamped "$out/stamp" "$key"; then
	rm -f "$out/stamp"
	step perf "Building perf" build
	echo "$key" >"$out/stamp"
fi
