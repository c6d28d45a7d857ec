#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# What the series touches compiles, without a warning, in other configurations.
. "$(dirname "$0")/../lib/suite.sh"

obj=$WORK/obj
cat >"$WORK/objects.mk" <<'END'
include include/config/auto.conf
src := $(srctree)/$(obj)
include $(srctree)/scripts/Kbuild.include
include $(firstword $(wildcard $(src)/Kbuild) $(src)/Makefile)
list: ; @echo $(addprefix $(obj)/,$(obj-y) $(foreach o,$(obj-y),$($(o:.o=-y))))
END

# Does Kbuild reach this object, or this directory/?
is_built() {
	local dir=${1%/} bits=32 list

	case $1 in
	kernel/) return 0 ;;
	arch/x86/) grep -q ^CONFIG_X86= "$obj/.config"; return ;;
	esac

	dir=${dir%/*}
	list=$obj/${dir//\//_}.list
	! grep -q ^CONFIG_64BIT= "$obj/.config" || bits=64
	[ -e "$list" ] ||
		make -s -C "$obj" -f "$WORK/objects.mk" srctree="$TREE" obj="$dir" BITS=$bits list |
		tr ' ' '\n' >"$list"
	grep -qxF "$1" "$list" && is_built "$dir/"
}

# builds MAKE-VARIABLE OPTION...: release's configuration without those options.
builds() {
	local make=(kbuild "$TREE" "$obj" -s "$1") option object objects=()

	rm -rf "$obj"
	mkdir "$obj"
	cp "$(kernel_dir release)/.config" "$obj"
	[ "$1" != ARCH=arm64 ] ||
		make+=(CROSS_COMPILE=aarch64-linux-gnu- CC="ccache aarch64-linux-gnu-gcc")
	# Without debug information it takes half as long, and needs none of gcc's flags for that.
	make+=(KCFLAGS=)
	for option in "${@:2}" DEBUG_INFO_DWARF4; do
		"$TREE/scripts/config" --file "$obj/.config" -d "$option"
	done
	"${make[@]}" olddefconfig
	for option in "${@:2}"; do
		lacks "$(<"$obj/.config")" "^CONFIG_$option="
	done
	"${make[@]}" prepare

	for object in $(linux_git diff --name-only base -- arch kernel | objects_of); do
		! is_built "$object" || objects+=("$object")
	done
	echo "${objects[*]}"
	expect 0 "${make[@]}" "${objects[@]}"
	lacks "$err" 'warning:'

	# Nothing may need a symbol that, with all turned on, is in a file which is now left out.
	cd "$(kernel_dir release)"
	linux_git diff --name-only --diff-filter=A base -- arch kernel | objects_of |
		xargs nm -gj --defined-only | sort -u >"$WORK/ours"
	cd "$obj"
	same "$(nm -uj "${objects[@]}" | sort -u | comm -12 - "$WORK/ours" |
		comm -23 - <(nm -j --defined-only "${objects[@]}" | sort -u) | grep -v -e : -e '^$')" ""
}

check "no BPF" builds ARCH=x86 BPF_SYSCALL
check "no JIT" builds ARCH=x86 BPF_JIT
check "no tracing" builds ARCH=x86 FTRACE KPROBES
check "one CPU" builds ARCH=x86 SMP
check "32-bit x86" builds ARCH=i386 64BIT
check "arm64" builds ARCH=arm64
# x86 selects that option.
check "arm64 without perf events" builds ARCH=arm64 PERF_EVENTS
check "clang" builds CC="ccache $CLANG"
rm -rf "$obj"
