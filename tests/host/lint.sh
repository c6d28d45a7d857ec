#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lint and type checks of our own files.  series.sh runs checkpatch on the
# patches, and user space is always built with -Wall -Wextra -Werror.
. "$(dirname "$0")/../lib/suite.sh"

# Our files are written for the newest base.  That is the debug kernel's, unless BASE is given.
use_kernel debug
shopt -s globstar
cd "$TOP"
# The backport does without some.
mapfile -t kernel_files < <(find arch include kernel -type f -exec test -e "$TREE/{}" \; -print | sort)

test_shellcheck() {
	shellcheck .ci/run qemu/qemu-pmu {scripts,tests,tools}/**/*.sh \
		tools/bpf/bpfpmu/bash-completion/*
}

test_python() {
	flake8 --max-line-length 100 {scripts,tests}/**/*.py
	mypy --strict --cache-dir "$WORK/mypy" {scripts,tests}/**/*.py
}

test_spdx_lines() {
	local file licence

	while read -r file; do
		licence=GPL-2.0
		# Users' programs include it, so it has libbpf's.
		[[ $file != ./tools/lib/bpf/* ]] || licence='(LGPL-2.1 OR BSD-2-Clause)'
		head -n 2 "$file" | grep -qF "SPDX-License-Identifier: $licence" ||
			die "$file lacks the SPDX line of $licence"
	done < <(find . -path ./build -prune -o -path ./.git -prune -o -type f \
		\( -name '*.[chS]' -o -name '*.inc' -o -name '*.sh' -o -name '*.py' \
		-o -name '*.rst' \
		-o -name 'Makefile*' -o -name '*.config' \) -print)
}

# QEMU's names and types are not ours to choose.
test_checkpatch_on_the_emulator() {
	cp qemu/target/i386/pmu/translate.c.inc "$WORK/translate.c"
	cp qemu/target/i386/pmu/xsaves.c.inc "$WORK/xsaves.c"
	checkpatch --ignore CAMELCASE,PREFER_KERNEL_TYPES -f "$WORK"/{translate,xsaves}.c \
		"$TOP"/qemu/target/i386/pmu/*.[ch] "$TOP"/qemu/tests/*.[chS]
}

# They have none of Linux's headers, and name labels of their own assembly.
test_checkpatch_on_the_bare_metal_tests() {
	checkpatch --ignore PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_KERNEL_TYPES \
		--ignore AVOID_EXTERNS,MACRO_ARG_REUSE -f "$TOP"/qemu/tests/bare/*
}

# libFuzzer names its entry point.
test_checkpatch_on_the_workloads() {
	checkpatch --ignore CAMELCASE -f "$TOP"/tests/**/*.[ch]
}

# QEMU's own command for each file, and more.  Its headers are not clean.
test_warnings_in_the_emulator() {
	local command

	cd "$BUILD/qemu/obj"
	ninja -t commands qemu-system-x86_64 |
		grep -E -- '-c \S*/i386/(pmu/.*|tcg/translate|tcg/fpu_helper)\.c$' >"$WORK/commands"
	(($(wc -l <"$WORK/commands") > 1))
	while read -r command; do
		expect 0 sh -c "${command%% -MD *} -Wall -Wextra -fsyntax-only ${command##* }"
		lacks "$err" '/pmu/[^:]*:[0-9]+:[0-9]+: warning'
	done <"$WORK/commands"
}

# The newest Linux gives sparse __typeof_unqual__, which Debian 12's lacks.  Linux also supports
# compilers that lack it.  So print a command that has sparse take the path that those do.
old_sparse() {
	{
		printf '%s\n' '#ifdef __KERNEL__' '#include <linux/kconfig.h>'
		sed '/CC_HAS_TYPEOF_UNQUAL/s/ || defined(__CHECKER__)$//' \
			"$TREE/include/linux/compiler_types.h"
		echo '#endif'
	} >"$WORK/compiler_types.h"
	echo "sparse -D__typeof_unqual__=__typeof__ -include $WORK/compiler_types.h"
}

# In a directory of its own, as W=1 would make Kbuild recompile the real objects.
test_w1_and_sparse() {
	local objects pattern

	mapfile -t objects < <(printf '%s\n' "${kernel_files[@]}" | sed -n 's/\.c$/.o/p')
	pattern=$(IFS='|' && echo "${kernel_files[*]}")

	mkdir "$WORK/obj"
	cp "$(kernel_dir debug)/.config" "$WORK/obj"
	kbuild "$TREE" "$WORK/obj" -s olddefconfig prepare
	expect 0 kbuild "$TREE" "$WORK/obj" W=1 C=2 CHECK="$(old_sparse)" "${objects[@]}"
	has "$out" "CHECK .*${objects[0]%o}c"
	lacks "$err" "($pattern):[0-9:]+ (warning|error)|too many (warnings|errors)"
}

test_kernel_doc() {
	"$TREE/scripts/kernel-doc" -none -Wall -Werror "${kernel_files[@]}"
}

test_pages() {
	local page

	for page in README.rst Documentation/*.rst Documentation/*/*.rst \
		tools/bpf/bpfpmu/Documentation/*.rst; do
		rst2html --strict --syntax-highlight=none "$page" >/dev/null
	done
}

check_all
