#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Linux's own tests of the map and the helpers, unmodified.  Its Makefile would
# build every one of a thousand, so this builds test_progs with only these.
. "$(dirname "$0")/lib.sh"

# Each test, and its BPF program.
declare -A tests=(
	[get_branch_snapshot]=get_branch_snapshot
	[pe_preserve_elems]=test_pe_preserve_elems
	[perf_buffer]=test_perf_buffer
)
source=$TREE/tools/testing/selftests/bpf
bpftool=$BUILD/bin/bpftool
obj=$(kernel_dir "$(kernel_name)")
includes=(-I"$WORK" -I"$source" -I"$BUILD/programs/bpf-tools/include")
uapi=-I$TREE/tools/include/uapi

build() {
	local test files=()

	cd "$WORK"
	mkdir prog_tests
	"$bpftool" btf dump file "$obj/vmlinux" format c >vmlinux.h
	for test in "${!tests[@]}"; do
		"$CLANG" -g -O2 --target=bpf -D__TARGET_ARCH_x86 "${includes[@]}" "$uapi" \
			-idirafter "/usr/include/$(gcc -print-multiarch)" \
			-c "$source/progs/${tests[$test]}.c" -o "${tests[$test]}.o"
		"$bpftool" gen skeleton "${tests[$test]}.o" >"${tests[$test]}.skel.h"
		echo "DEFINE_TEST($test)" >>prog_tests/tests.h
		files+=("$source/prog_tests/$test.c")
	done

	gcc -O0 -D_GNU_SOURCE= "${includes[@]}" -I"$TREE/tools/lib" -I"$TREE/tools/include" "$uapi" \
		"$source"/{test_progs,{cgroup,trace,network,testing}_helpers,json_writer}.c \
		"${files[@]}" "$BUILD/programs/bpf-tools/libbpf/libbpf.a" \
		-lelf -lz -pthread -o test_progs

	cp -r "$source/bpf_testmod" module
	kbuild "$TREE" "$obj" M="$WORK/module" modules
	cp module/bpf_testmod.ko .
}

passes() {
	cd "$WORK"
	expect 0 guest "./test_progs -a $1"
	has "$out" '^Summary: 1/0 PASSED, 0 SKIPPED, 0 FAILED$'
}

with_mitigations() {
	APPEND=$1 passes get_branch_snapshot
}

check "test_progs builds" build
for test in "${!tests[@]}"; do
	check "$test" passes "$test"
done
check "get_branch_snapshot, mitigations=off" with_mitigations mitigations=off
check "get_branch_snapshot, with return thunks" with_mitigations retbleed=stuff
