#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build our programs from the tree, and link them into $BIN, which is on
# the guest's PATH.
. "$(dirname "$0")/../lib.sh"

out=$PROGRAMS
selftests=$TREE/tools/testing/selftests

# user_make DIRECTORY ARGUMENT...
user_make() {
	make -C "$1" -j"$JOBS" "${CROSS[@]}" CC="$GUEST_CC" HOSTCC="ccache gcc" CLANG="$CLANG" \
		BPFTOOL="$bpftool" BPF_TOOLS="$out/bpf-tools" EXTRA_WARNINGS=-Werror "${@:2}"
}

build() {
	mkdir -p "$out"/{bpfpmu,samples,selftests,emulator,guest} "$BIN"
	find "$BIN" -xtype l -delete

	user_make "$TREE/samples/bpf/pmu" O="$out/samples"
	user_make "$TREE/tools/bpf/bpfpmu" O="$out/bpfpmu"
	user_make "$selftests/bpf_pmu" OUTPUT="$out/selftests"
	user_make "$TOP/tests/guest/workloads" OUTPUT="$out/guest" SELFTESTS="$selftests"
	ln -sfr "$out"/samples/pmu_* "$out"/selftests/{*_test,pmu_bench} "$out/bpfpmu/bpfpmu" \
		"$out"/guest/{churn,differential,sharing,sleepers,stress} "$BIN"

	[ "$GUEST_ARCH" = x86_64 ] || return 0
	user_make "$TOP/qemu/tests" OUTPUT="$out/emulator" SELFTESTS="$selftests"
	ln -sfr "$bpftool" "$out"/emulator/*_test "$BIN"
}

lock_build
"$TOP/scripts/series/tree.sh"
[ "$GUEST_ARCH" = x86_64 ] || "$TOP/scripts/build/arm64-root.sh"

key=$({
	tree_key samples tools
	cat "$TOP"/qemu/tests/{Makefile,{.,bare}/*.[chS]} "$TOP"/tests/guest/workloads/{Makefile,*.[chS]}
} | digest)
if ! is_stamped "$out/stamp" "$key"; then
	bpftool=$("$TOP/scripts/build/bpftool.sh")
	rm -f "$out/stamp"
	step "programs-$GUEST_ARCH$SUFFIX" "Building bpfpmu, the samples and the tests of $BASE" build
	echo "$key" >"$out/stamp"
fi
