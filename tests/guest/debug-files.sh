#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# Which debug files bpfpmu why finds, which it trusts, and what it says of their source.
# shellcheck disable=SC2016,SC2317 # the guest runs them
. "$(dirname "$0")/../lib/why.sh"

build_module release
vmlinux=$(kernel_dir release)/vmlinux
mkdir files

# clang writes no .debug_aranges.
objcopy -R .debug_aranges release/subject.ko files/clang.ko
objcopy -R .note.gnu.build-id release/subject.ko files/no-id.ko
objcopy --only-keep-debug release/subject.ko files/debug.ko
objcopy --strip-debug release/subject.ko files/stripped.ko
zstd -q files/clang.ko
xz -c release/subject.ko >files/subject.ko.xz
ln -s "$vmlinux" files/vmlinux

build_id_path() {
	readelf -n "$1" | sed -n 's|.*Build ID: \(..\)\(.*\)|/usr/lib/debug/.build-id/\1/\2.debug|p'
}

# Make the places where distributions keep debug files empty and writable.
prepare() {
	mkdir /run/{upper,work,empty}
	mount -t overlay -o lowerdir=/usr/lib,upperdir=/run/upper,workdir=/run/work none /usr/lib
	[ -L /lib ] || mount --bind /usr/lib /lib
	mkdir -p /usr/lib/{debug,modules}
	mount -t tmpfs none /usr/lib/debug
	mount -t tmpfs none /usr/lib/modules
	here=$PWD modules=/usr/lib/modules/$(uname -r)/kernel
	cd /run/empty
}

# place FILE PATH
place() {
	mkdir -p "$(dirname "$2")"
	cp "$here/files/$1" "$2"
	placed+=("$2")
}

# explain NAME FUNCTION COMMAND...: then takes the files away again.
explain() {
	bpfpmu why --shallow --json -o "$here/$1.json" "$2" -- "${@:3}" 2>"$here/$1.err"
	rm -f "${placed[@]}"
	placed=()
}

prepare_module() {
	fail=(subject_check sh -c 'for i in 1 2 3; do
		echo 2 >/sys/module/subject/parameters/check; done')
	insmod release/subject.ko
	prepare
}

inside_modules() {
	prepare_module
	place clang.ko.zst "$modules/subject.ko.zst"
	explain clang "${fail[@]}"
	place clang.ko subject.ko
	chown 4321 subject.ko
	explain stranger "${fail[@]}"

	cp -p "$here/release/subject.ko" .
	{ echo; cat "$here/release/subject.c"; } >/run/newer.c
	touch -r subject.ko -d '+1 minute' /run/newer.c
	mount --bind /run/newer.c "$here/release/subject.c"
	explain changed "${fail[@]}"
	bpfpmu why --shallow "${fail[0]}" -- "${fail[@]:1}" >"$here/changed.out"
}

inside_more_modules() {
	prepare_module
	place subject.ko.xz "$modules/subject.ko.xz"
	explain xz "${fail[@]}"
	place stripped.ko "$modules/subject.ko"
	place debug.ko "$(<"$here/module-id")"
	explain split "${fail[@]}"
	place debug.ko "/usr/lib/debug/lib/modules/$(uname -r)/subject.ko.debug"
	explain no-code "${fail[@]}"

	place no-id.ko subject.ko
	explain no-id "${fail[@]}"
	place clang.ko subject.ko
	chown 4321 subject.ko
	SUDO_UID=4321 explain sudo "${fail[@]}"
	place clang.ko subject.ko
	chmod o+w subject.ko
	explain writable "${fail[@]}"
	mkfifo subject.ko
	placed=(subject.ko)
	explain fifo "${fail[@]}"
}

passed_over() {
	has "$(<"$1.err")" "$2 is passed over: $3"
	holds "$1.json" 'length > 0 and all(.[].branches[].from; .file // "" | test("subject") | not)'
}

found() {
	cat "$1.err"
	decided "$1.json" EINVAL 'if (value == 2) /* exit 2 */'
	holds "$1.json" 'all(.decided.source_changed | not)'
}

# The compiler's cache would hand that path to every other checkout.
test_debug_information_does_not_name_the_checkout() {
	local strings

	strings=$(readelf -p .debug_str -p .debug_line_str release/subject.ko)
	has "$strings" 'subject\.c$'
	lacks "$strings" " $BUILD/"
}

test_a_modules_file() {
	guest "$(script_of inside_modules prepare_module prepare place explain)"

	found clang
	passed_over stranger subject.ko 'it belongs to another user, 4321'
	holds changed.json 'any(.decided.source_changed)'
	has "$(<changed.out)" 'source file may have changed'
}

slow_test_more_files_of_a_module() {
	build_id_path release/subject.ko >module-id
	guest "$(script_of inside_more_modules prepare_module prepare place explain)"

	found xz
	found split
	found sudo
	found no-code

	passed_over no-id subject.ko 'no build id'
	passed_over writable subject.ko 'any user can write'
	passed_over fifo subject.ko 'it is not a regular file'
}

# A file of the host's keeps its owner, who may not be root.
inside_kernels() {
	local fail=(__x64_sys_dup3 "$PWD/subject" failures 3) path

	SUDO_UID=$(stat -Lc %u files/vmlinux)
	export SUDO_UID
	unset BPFPMU_VMLINUX
	prepare

	for path in "/usr/lib/debug/boot/vmlinux-$(uname -r).debug" "$(<"$here/kernel-id")"; do
		mkdir -p "${path%/*}"
		ln -s "$here/files/clang-vmlinux" "$path"
		placed=("$path")
		explain "found$((++count))" "${fail[@]}"
	done

	ln -s "$here/files/no-id-vmlinux" vmlinux
	bpfpmu check >"$here/check.out"
	BPFPMU_VMLINUX=vmlinux explain named "${fail[@]}"
	explain no-id "${fail[@]}"
	bpfpmu check --vmlinux "$here/files/no-lines-vmlinux" >"$here/no-lines.out"
}

test_the_kernels_file() {
	local name

	objcopy -R .debug_aranges "$vmlinux" files/clang-vmlinux
	objcopy -R .notes "$vmlinux" files/no-id-vmlinux
	objcopy -R .debug_line "$vmlinux" files/no-lines-vmlinux
	build_id_path "$vmlinux" >kernel-id
	guest "$(script_of inside_kernels prepare explain)"
	rm files/*-vmlinux

	for name in found1 found2 named; do
		cat $name.err
		holds $name.json 'any(.decided | .file == "fs/file.c" and .line > 0)'
	done
	has "$(<no-id.err)" 'vmlinux is passed over: no build id'
	holds no-id.json 'length > 0 and all(.[].branches[].from; has("file") | not)'
	has "$(<check.out)" "^lacking the kernel's debug file"
	has "$(<no-lines.out)" 'has no source lines'
}

check_all
