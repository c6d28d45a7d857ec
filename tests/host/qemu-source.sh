#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Work in build/qemu/src is saved, or else refused.  Each test has its own copy of the
# repository, and a QEMU of little more than the files that have hooks.
. "$(dirname "$0")/../lib/suite.sh"

src=build/qemu/src
ours=target/i386/pmu

mkdir -p "$WORK/template"/{qemu,repo}
cp -a "$TOP"/{qemu,scripts} "$WORK/template/repo"
cd "$WORK/template/qemu"
sed -n 's|^--- a/||p' "$TOP/qemu/hooks.patch" |
	git --git-dir="$BUILD/qemu/pristine/.git" --work-tree=. checkout-index --stdin
echo 7.2.0 >VERSION
echo 'int main;' >unhooked.c
printf '#!/bin/sh\necho "build qemu-system-x86_64: phony" >build.ninja\n' >configure
chmod +x configure

start() {
	rm -rf "$WORK/copy"
	cp -a "$WORK/template" "$WORK/copy"
	cd "$WORK/copy/repo"
	export QEMU_SRC=$WORK/copy/qemu
}

start_built() {
	start
	scripts/build/qemu.sh
}

test_saving_changes_nothing() {
	start_built
	touch $src/unhooked.c{~,.orig}
	scripts/build/qemu.sh save
	diff -r -x build "$WORK/copy" "$WORK/template"
}

test_an_edit_to_any_file_is_saved() {
	start_built
	echo '/* mine */' >>$src/unhooked.c
	touch "$QEMU_SRC/newer"
	expect 1 scripts/build/qemu.sh
	has "$err" 'make save'

	scripts/build/qemu.sh save
	rm -r build
	scripts/build/qemu.sh
	has "$(<$src/unhooked.c)" mine
}

test_a_new_file_is_not_lost() {
	local file

	for file in new.c $ours/new.c; do
		start_built
		echo mine >"$src/$file"
		expect 1 scripts/build/qemu.sh save
		has "$err" " $file$"
		touch "$QEMU_SRC/newer"
		expect 1 scripts/build/qemu.sh
		same "$(<"$src/$file")" mine
	done
}

test_a_link_that_became_a_file_is_not_lost() {
	start_built
	sed -i '$a /* mine */' $src/$ours/lbr.c
	expect 1 scripts/build/qemu.sh save
	expect 1 scripts/build/qemu.sh
	has "$err" " $ours/lbr.c$"

	# As the error advises.
	mv $src/$ours/lbr.c qemu/$ours
	scripts/build/qemu.sh
	has "$(tail -n 1 $src/$ours/lbr.c)" mine
}

test_hooks_changed_on_both_sides_are_refused() {
	start_built
	echo '/* there */' >>$src/unhooked.c
	sed -i 's/^+\/\* /&here /' qemu/hooks.patch
	expect 1 scripts/build/qemu.sh
	expect 1 scripts/build/qemu.sh save
	has "$(<$src/unhooked.c)" there
	has "$(<qemu/hooks.patch)" '\* here '
}

test_hooks_that_are_put_in_by_hand_are_kept() {
	start
	: >"$QEMU_SRC/hw/intc/apic.c"
	expect 1 scripts/build/qemu.sh
	has "$err" 'does not apply'
	echo '/* by hand */' >$src/hw/intc/apic.c
	expect 1 scripts/build/qemu.sh
	scripts/build/qemu.sh save
	scripts/build/qemu.sh
	has "$(<qemu/hooks.patch)" 'by hand'
}

test_an_index_of_only_some_files_is_completed() {
	start_built
	git -C $src --git-dir=../pristine/.git --work-tree=. rm -q --cached VERSION configure
	scripts/build/qemu.sh save
	cmp qemu/hooks.patch "$TOP/qemu/hooks.patch"
}

test_another_version_is_refused() {
	start
	echo 10.0.0 >"$QEMU_SRC/VERSION"
	expect 1 scripts/build/qemu.sh
	has "$err" 'needs QEMU 7\.2'
}

check_all
