# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Building Linux's own BPF selftests, unmodified, in $WORK.  Its Makefile would build
# every one of a thousand, so this builds test_progs with only those that are asked for.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

SELFTESTS=$TREE/tools/testing/selftests/bpf
bpftool=$BIN/bpftool
includes=(-I"$WORK" -I"$SELFTESTS" -I"$PROGRAMS/bpf-tools/include")
uapi=-I$TREE/tools/include/uapi
cd "$WORK"

# link_test PROGRAM SOURCE...
link_test() {
	ccache gcc -O0 -D_GNU_SOURCE= "${includes[@]}" -I"$TREE/tools/lib" -I"$TREE/tools/include" \
		"$uapi" "${@:2}" "$SELFTESTS"/{cap,testing}_helpers.c \
		"$PROGRAMS/bpf-tools/libbpf/libbpf.a" -lelf -lz -pthread -o "$1"
}

# Each object and skeleton that the source of a test names.
build_bpf_programs() {
	local file name

	grep -ohE '\w+\.(l?skel\.h|bpf\.o)' "$@" | sort -u | while read -r file; do
		name=${file%%.*}
		"$CLANG" -g -O2 --target=bpf -mcpu=v3 -D__TARGET_ARCH_x86 "${includes[@]}" "$uapi" \
			-fms-extensions -Wno-microsoft-anon-tag -Wno-compare-distinct-pointer-types \
			-idirafter "/usr/include/$(gcc -print-multiarch)" \
			-c "$SELFTESTS/progs/$name.c" -o "$name.bpf.o"
		case $file in
		*.skel.h) "$bpftool" gen skeleton "$name.bpf.o" name "$name" >"$file" ;;
		*.lskel.h) "$bpftool" gen skeleton -L "$name.bpf.o" name "${name}_lskel" >"$file" ;;
		esac
	done
}

# 7.3's test_progs starts by adding a key for signed programs, and stops if it cannot.  Our kernels
# have no keyrings, and these tests run as well unsigned.
do_without_signatures() {
	cat >verification_cert.h <<-EOF
		static const unsigned char test_progs_verification_cert[1];
		static const unsigned int test_progs_verification_cert_len;
		#undef __NR_add_key
		#define __NR_add_key __NR_getpid
	EOF
	# Some tests fill in this field, which only a signed skeleton has.
	find . -maxdepth 1 -name '*.lskel.h' -exec sed -i '0,/^};/s//\tint keyring_id;\n&/' {} +
}

# build_test_progs FILE...: of prog_tests/, without the suffix.
build_test_progs() {
	local files=("${@/#/$SELFTESTS/prog_tests/}")

	files=("${files[@]/%/.c}")
	"$bpftool" btf dump file "$(kernel_dir release)/vmlinux" format c >vmlinux.h
	build_bpf_programs "${files[@]}"

	mkdir prog_tests
	sed -nE 's/^void (serial_)?test_(\w+)\(.*/DEFINE_TEST(\2)/p' "${files[@]}" >prog_tests/tests.h
	do_without_signatures
	! grep -q RUN_TESTS "${files[@]}" ||
		files+=("$SELFTESTS"/{test_loader,disasm,{disasm,jit_disasm,unpriv}_helpers}.c)
	# Only 7.3 has the last, hence the glob.
	link_test test_progs "$SELFTESTS"/{test_progs,{cgroup,trace,network}_helpers,json_writer}.c \
		"$SELFTESTS"/sysctl_helpers.[c] "${files[@]}"
}

# build_testmod KERNEL
build_testmod() {
	cp -r "$(dirname "$SELFTESTS"/*/bpf_testmod.c)" "$1"
	kbuild_modules "$1" "$WORK/$1" MODULES=bpf_testmod.ko
	cp "$1/bpf_testmod.ko" .
}
