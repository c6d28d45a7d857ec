#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Moving the series in and out of build/linux.  Each test has its own copy of
# the repository, and a Linux of just the files that the patches change.
. "$(dirname "$0")/../lib/suite.sh"

export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
export GIT_SEQUENCE_EDITOR=true
ours=kernel/events/direct.c
theirs=kernel/events/core.c

mkdir -p "$WORK/template"/{linux,repo}
linux_git diff --name-only --diff-filter=M base built |
	xargs git -C "$TREE" archive base .gitattributes Makefile | tar -xC "$WORK/template/linux"
tar -C "$TOP" --exclude=./build --exclude=./.git -c . | tar -xC "$WORK/template/repo"

start() {
	rm -rf "$WORK/copy"
	cp -a "$WORK/template" "$WORK/copy"
	cd "$WORK/copy/repo"
	export LINUX=$WORK/copy/linux
}

start_built() {
	start
	scripts/series/tree.sh
}

in_tree() {
	git -C build/linux "$@"
}

# Fold the edits in build/linux into the patch that is $1 before the last.
fold_into() {
	in_tree commit -qa --fixup="HEAD~$1"
	in_tree rebase -qi --autosquash base
}

test_saving_changes_nothing() {
	start_built
	scripts/series/save.sh
	diff -r -x build . "$WORK/template/repo"
	diff -r "$LINUX" "$WORK/template/linux"
}

test_an_edit_rewrites_only_its_file() {
	start_built
	touch "$WORK/before"
	sleep 0.1
	echo '/* more */' >>$ours
	scripts/series/tree.sh
	same "$(find build/linux -name .git -prune -o -type f -newer "$WORK/before" -print)" \
		build/linux/$ours
}

test_work_in_the_tree_is_saved() {
	local tree

	start_built
	echo '/* more */' >>build/linux/$theirs
	fold_into 0
	# A later patch changes a file that an earlier one of ours added.
	sed -i '1a /* later */' build/linux/$ours
	echo '/* new */' >build/linux/kernel/new.c
	in_tree add kernel/new.c
	in_tree commit -qam 'Do more'
	tree=$(in_tree rev-parse 'HEAD^{tree}' 'HEAD~^{tree}')
	scripts/series/save.sh
	cmp $ours build/linux/$ours

	rm -rf build
	scripts/series/tree.sh
	same "$(in_tree rev-parse 'HEAD^{tree}' 'HEAD~^{tree}')" "$tree"
}

test_unsaved_work_is_not_replaced() {
	start_built
	echo '/* there */' >>build/linux/$theirs
	scripts/series/tree.sh
	expect 1 scripts/series/save.sh
	has "$err" 'belong to no patch'
	expect 1 scripts/series/mail.sh

	echo '/* here */' >>$ours
	expect 1 scripts/series/tree.sh
	has "$err" 'make save'
	fold_into 0
	expect 1 scripts/series/tree.sh

	scripts/series/save.sh
	scripts/series/tree.sh
	has "$(tail -qn 1 build/linux/$ours)" here
	has "$(tail -qn 1 build/linux/$theirs)" there
}

test_a_file_changed_on_both_sides_is_refused() {
	start_built
	echo '/* here */' >>$ours
	echo '/* there */' >>build/linux/$ours
	fold_into 0
	expect 1 scripts/series/save.sh
	has "$err" "$ours has changed both"
	has "$(tail -n 1 $ours)" here
	diff -r patches "$WORK/template/repo/patches"
}

test_a_rebase_is_not_interrupted() {
	start_built
	GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' in_tree rebase -qi base
	expect 1 scripts/series/tree.sh
	has "$err" 'rebase is in progress'
	expect 1 scripts/series/save.sh
}

test_an_interrupted_checkout_resumes() {
	start_built
	rm build/linux/$theirs build/linux/.git/bpf-pmu/inputs
	touch build/linux/.git/{index.lock,bpf-pmu/checking-out}
	scripts/series/tree.sh
	same "$(in_tree status --porcelain)" ""
}

test_a_patch_that_does_not_apply_is_named() {
	start
	sed -i 's/^SUBLEVEL = .*/SUBLEVEL = 999/' "$LINUX/Makefile"
	sed -i 's/static void _perf_event_reset/static int _perf_event_reset/' "$LINUX/$theirs"
	expect 1 scripts/series/tree.sh
	has "$err" '^error: patches/0003-.* does not apply to Linux 6\.12\.999$'
}

test_moving_to_a_newer_linux() {
	start_built
	sed -i 's/^SUBLEVEL = .*/SUBLEVEL = 999/' "$LINUX/Makefile"
	sed -i 's|^static void calc_timer_values(|/* moved */\n&|' "$LINUX/$theirs"
	expect 1 scripts/series/tree.sh

	in_tree rebase -q -X theirs --onto import base
	scripts/series/save.sh
	scripts/series/tree.sh
	has "$(in_tree log -1 --format=%s base)" '^Linux 6\.12\.999$'
}

test_a_patch_that_linux_has_drops_out() {
	start
	patch -d "$LINUX" -p1 <"$(echo patches/0001-*)"
	expect 0 scripts/series/tree.sh
	has "$err" 'already has patches/0001-'
}

test_every_file_has_one_owner() {
	start
	touch kernel/stray.c
	expect 1 scripts/series/tree.sh
	has "$err" 'no patch adds: kernel/stray.c'

	mv kernel/stray.c $theirs
	sed -i "s|^Adds: $ours|&\nAdds: $theirs|" patches/*.patch
	expect 1 scripts/series/tree.sh
	has "$err" "already has: $theirs"
}

test_sources_from_a_tarball_or_from_nowhere() {
	start
	tar -C "$WORK/copy" -czf ../linux.tar.gz linux
	LINUX=../linux.tar.gz scripts/series/tree.sh
	LINUX=/no/such expect 1 scripts/series/tree.sh
	has "$err" 'no Linux source at /no/such'
	LINUX=$PWD/configs expect 1 scripts/series/tree.sh
	has "$err" 'not a Linux source tree'
	QEMU_SRC=$LINUX expect 1 scripts/build/qemu.sh
	has "$err" 'needs QEMU 7\.2'
}

test_signoff_is_the_senders() {
	start_built
	git init -q
	git config user.name Sender
	git config user.email sender@example.invalid
	SIGNOFF=1 scripts/series/mail.sh
	has "$(cat build/series/0001-*)" '^Signed-off-by: Sender <sender@example.invalid>$'
}

test_missing_packages_are_listed() {
	local tool

	start
	mkdir "$WORK/copy/bin"
	for tool in dirname nproc; do
		ln -s "$(command -v $tool)" "$WORK/copy/bin"
	done
	PATH=$WORK/copy/bin expect 1 scripts/build/deps.sh
	has "$err" 'no apt'
	has "$err" ' bison .* clang-19 '

	# With apt, but as a user who has no sudo.
	ln -s /bin/false "$WORK/copy/bin/apt-get"
	printf '#!/bin/sh\necho 1000\n' >"$WORK/copy/bin/id"
	chmod +x "$WORK/copy/bin/id"
	PATH=$WORK/copy/bin expect 1 scripts/build/deps.sh
	has "$err" 'As root, run: apt-get install .* bison '
}

check_all
