#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install under $DESTDIR$PREFIX.
# Usage: install.sh tool|emulator
. "$(dirname "$0")/../lib.sh"

prefix=${PREFIX-/usr/local}
destdir=${DESTDIR:-}
# As in PREFIX=$MISSPELT.
[ -n "$destdir$prefix" ] || die "PREFIX is empty" "To install in /bin and /sbin, give PREFIX=/."
[[ $prefix = /* || -z $prefix ]] ||
	die "PREFIX=$prefix is not an absolute path" "Spell it out, from the first \"/\"."
[[ -z $destdir || $prefix/ != */../* ]] ||
	die "PREFIX=$prefix could lead out of DESTDIR" "Spell it without \"..\"."
[[ $destdir != [~]* ]] || die "the shell did not expand DESTDIR=$destdir" "Write \$HOME for \"~\"."
[[ $destdir = /* || -z $destdir ]] || destdir=$PWD/$destdir
root=$destdir$prefix

if ! mkdir -p "$root/" || [ ! -w "$root/" ]; then
	die "cannot write to $root/" "Run this as root, or set PREFIX= or DESTDIR=."
fi

# By way of build/, as the tool's Makefile cannot take a path with spaces.
install_tool() {
	local stage file mode bpftool

	prefer_newest_base
	stage=$PROGRAMS/stage
	bpftool=$("$TOP/scripts/build/bpftool.sh")
	rm -rf "$stage"
	step install "Building bpfpmu and its manual" make -C "$TREE/tools/bpf/bpfpmu" -j"$JOBS" \
		O="$PROGRAMS/bpfpmu" CC="ccache gcc" CLANG="$CLANG" BPFTOOL="$bpftool" \
		BPF_TOOLS="$PROGRAMS/bpf-tools" DESTDIR="$stage" PREFIX= install
	while read -r mode file; do
		install -DT -m "$mode" "$stage/$file" "$root/$file"
	done < <(find "$stage" -type f -printf '%m %P\n')
	say "==> Installed $root/sbin/bpfpmu"
}

install_emulator() {
	"$TOP/scripts/build/qemu.sh"
	install -DT -s "$BUILD/qemu/obj/qemu-system-x86_64" "$root/libexec/bpf-pmu/qemu-system-x86_64"
	install -DT "$TOP/qemu/qemu-pmu" "$root/bin/qemu-pmu"
	say "==> Installed $root/bin/qemu-pmu"
}

lock_build
"install_$1"
