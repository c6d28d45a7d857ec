#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build our programs from build/linux, and link them into build/bin, which is on
# the guest's PATH.
. "$(dirname "$0")/lib.sh"

out=$BUILD/programs
bpftool=$out/bpftool/bpftool
selftests=$TREE/tools/testing/selftests

# user_make DIRECTORY ARGUMENT...
user_make() {
	make -C "$1" -j"$JOBS" CC="ccache gcc" CLANG="$CLANG" BPFTOOL="$bpftool" \
		BPF_TOOLS="$out/bpf-tools" EXTRA_WARNINGS=-Werror "${@:2}"
}

build() {
	mkdir -p "$out"/{bpfpmu,bpftool,samples,selftests,emulator,guest}

	# Nothing optional, so that it is the same on every host.
	make -C "$TREE/tools/bpf/bpftool" -j"$JOBS" CC="ccache gcc" HOSTCC="ccache gcc" \
		OUTPUT="$out/bpftool/" FEATURE_TESTS= FEATURE_DISPLAY= VMLINUX_BTF=

	user_make "$TREE/samples/bpf/pmu" O="$out/samples"
	user_make "$TREE/tools/bpf/bpfpmu" O="$out/bpfpmu"
	user_make "$selftests/bpf_pmu" OUTPUT="$out/selftests"
	user_make "$TOP/qemu/tests" OUTPUT="$out/emulator" SELFTESTS="$selftests"
	user_make "$TOP/tests/guest" OUTPUT="$out/guest" SELFTESTS="$selftests"

	mkdir -p "$BUILD/bin"
	find "$BUILD/bin" -xtype l -delete
	ln -sfr "$bpftool" "$out"/samples/pmu_* "$out"/{selftests,emulator}/*_test \
		"$out/selftests/pmu_bench" "$out/bpfpmu/bpfpmu" \
		"$out"/guest/{differential,sharing,stress} "$BUILD/bin"
}

lock_build
"$TOP/scripts/tree.sh"

key=$({ tree_key samples tools; cat "$TOP"/{qemu/tests,tests/guest}/*; } | digest)
if ! is_stamped "$out/stamp" "$key"; then
	rm -f "$out/stamp"
	step programs "Building bpfpmu, the samples and the tests" build
	echo "$key" >"$out/stamp"
fi
