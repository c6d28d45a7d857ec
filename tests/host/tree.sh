#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Moving the series in and out of build/linux.  Each test has its own copy of
# the repository, and a Linux of just the files that the patches change.
# shellcheck disable=SC2016 # the stand-in for mv expands its own
. "$(dirname "$0")/../lib/suite.sh"

export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
export GIT_SEQUENCE_EDITOR=true
ours=kernel/events/direct.c
theirs=kernel/events/core.c

mkdir -p "$WORK/template"/{linux,repo}
linux_git diff --name-only --diff-filter=M base built |
	xargs git -C "$TREE" archive base .gitattributes Makefile | tar -xC "$WORK/template/linux"
# As in Debian's source.
echo '/*' >"$WORK/template/linux/.gitignore"
tar -C "$TOP" --exclude=./build --exclude=./.git -c . | tar -xC "$WORK/template/repo"

# start [TEMPLATE]
start() {
	rm -rf "$WORK/copy"
	cp -a "$WORK/${1:-template}" "$WORK/copy"
	cd "$WORK/copy/repo"
	export LINUX=$WORK/copy/linux
}

start_built() {
	start built
	in_tree update-index -q --refresh
}

in_tree() {
	git -C build/linux "$@"
}

# Fold the edits in build/linux into the patch that is $1 before the last.
fold_into() {
	in_tree commit -qa --fixup="HEAD~$1"
	in_tree rebase -qi --autosquash base
}

saving_changes_nothing() {
	start
	scripts/series/tree.sh
	scripts/series/save.sh
	diff -r -x build . "$WORK/template/repo"
	diff -r "$LINUX" "$WORK/template/linux"
}

# The other tests have only the first few, and so take a fifth of the time.
dropping_patches() {
	cd "$WORK/copy/repo"
	in_tree reset -q --hard "$(in_tree rev-list --reverse base.. | sed -n 5p)"
	scripts/series/save.sh
	same "$(find patches -name '*.patch' | wc -l)" 5
	[ ! -e kernel/events/gate.c ]
	LINUX=$WORK/copy/linux scripts/series/tree.sh

	rm -r "$WORK/template"
	cp -a "$WORK/copy" "$WORK/built"
	rm -rf build
	mv "$WORK"/{copy,template}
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
	in_tree add -f kernel/new.c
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

# Kill "make tree" when git has written a new file and one of ours, but not a third.
interrupt_a_checkout() {
	start_built
	echo '/* new */' >kernel/events/added.c
	sed -i "s|^Adds: $ours|Adds: kernel/events/added.c\n&|" patches/*.patch
	echo '/* more */' >>$ours
	echo '/* new */' >kernel/events/last.c
	sed -i "s|^Adds: $ours|&\nAdds: kernel/events/last.c|" patches/*.patch
	echo 'last.c filter=stop' >build/linux/.git/info/attributes
	in_tree config filter.stop.smudge 'kill -KILL 0'
	expect 137 setsid scripts/series/tree.sh
	rm build/linux/.git/info/attributes
	cmp $ours build/linux/$ours
	[ ! -e build/linux/kernel/events/last.c ]
}

test_an_interrupted_checkout_resumes() {
	interrupt_a_checkout
	echo '/* again */' >>$ours
	scripts/series/tree.sh
	same "$(in_tree status --porcelain)" ""
	cmp $ours build/linux/$ours
	cmp {,build/linux/}kernel/events/last.c
}

test_an_edit_after_an_interrupted_checkout_is_kept() {
	local file

	for file in $ours kernel/events/added.c $theirs; do
		interrupt_a_checkout
		echo '/* there */' >>"build/linux/$file"
		expect 1 scripts/series/tree.sh
		has "$(tail -n 1 "build/linux/$file")" there
	done
	# Only the edit is left over, so it can be saved.
	same "$(in_tree diff --name-only)" $theirs
}

test_an_untracked_file_is_not_overwritten() {
	start_built
	echo mine >build/linux/kernel/new.c
	echo pulled >kernel/new.c
	sed -i "s|^Adds: $ours|&\nAdds: kernel/new.c|" patches/*.patch
	expect 1 scripts/series/tree.sh
	has "$err" kernel/new.c
	same "$(<build/linux/kernel/new.c)" mine

	rm build/linux/kernel/new.c
	scripts/series/tree.sh
	same "$(<build/linux/kernel/new.c)" pulled
}

# refused_to_save REGEX
refused_to_save() {
	expect 1 scripts/series/save.sh
	has "$err" "$1"
	diff -r -x build . "$WORK/template/repo"
}

test_a_source_that_no_commit_has_is_not_left_behind() {
	start_built
	touch build/linux/kernel/{new.c,new.c~,new.c.orig}
	expect 1 scripts/series/mail.sh
	has "$err" ' kernel/new\.c$'
	echo '#include "new.c"' >>build/linux/$theirs
	fold_into 0
	refused_to_save ' kernel/new\.c$'
	lacks "$err" 'new\.c.'
}

test_a_commit_counts_while_another_is_checked_out() {
	start_built
	in_tree commit -q --allow-empty -m Mine
	in_tree checkout -q built
	echo '/* here */' >>$ours
	expect 1 scripts/series/tree.sh
	same "$(in_tree log -1 --format=%s series)" Mine

	# As the error advises.
	in_tree checkout -f -B series built
	scripts/series/tree.sh
}

test_only_the_branch_is_saved() {
	start_built
	in_tree checkout -q HEAD~3
	refused_to_save 'not on the branch'
	in_tree checkout -q -b older
	refused_to_save 'not on the branch'
}

test_what_a_patch_cannot_hold_is_refused() {
	start_built
	in_tree commit -q --allow-empty -m $'Mine\n\nAbove\n---\nBelow'
	refused_to_save 'would end it early'

	in_tree reset -q --hard built
	printf '\0' >build/linux/$theirs
	in_tree commit -qam Binary
	refused_to_save 'binary file'

	in_tree reset -q --hard built~
	in_tree merge -q --no-ff -m Merge built
	refused_to_save 'has a merge'
}

test_notes_under_a_patch_are_kept() {
	start
	sed -i '0,/^---$/s//&\nv2: shorter/' patches/0003-*
	scripts/series/tree.sh
	in_tree commit -q --allow-empty -m Mine
	scripts/series/save.sh
	has "$(cat patches/0003-*)" '^v2: shorter$'
}

test_an_interrupted_save_loses_nothing() {
	local signal

	for signal in INT:0 KILL:137; do
		start_built
		# Every later patch gets a new number.
		GIT_SEQUENCE_EDITOR="sed -i '1a exec git commit -q --allow-empty -m Mine'" \
			in_tree rebase -qi base
		mkdir ../bin
		printf '#!/bin/sh\ncase $3 in */0005-*) kill -%s 0; esac\nexec /bin/mv "$@"\n' \
			"${signal%:*}" >../bin/mv
		chmod +x ../bin/mv
		PATH=$WORK/copy/bin:$PATH expect "${signal#*:}" setsid scripts/series/save.sh
		[ "${signal#*:}" = 0 ] || scripts/series/save.sh
		same "$(sed -sn '2s/^Subject: //p' patches/*.patch)" \
			"$(in_tree log --reverse --format=%s base..)"
	done
}

test_a_linux_of_the_users_in_build_is_left_alone() {
	start
	mkdir build
	cp -a "$LINUX" ../mine
	ln -s ../../mine build/linux
	expect 1 scripts/series/tree.sh
	has "$err" 'not a tree that "make tree" has made'
	diff -r "$LINUX" ../mine
}

test_linux_from_a_git_checkout() {
	start
	git -C "$LINUX" init -q
	git -C "$LINUX" add -f .
	git -C "$LINUX" commit -qm Linux
	touch "$LINUX"/{.config,vmlinux}
	cp -a "$LINUX" ../before
	scripts/series/tree.sh
	same "$(in_tree rev-parse 'base^{tree}')" "$(git -C "$LINUX" rev-parse 'HEAD^{tree}')"
	diff -r "$LINUX" ../before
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
	sed -i 's|^static void _perf_event_reset(|/* moved */\n&|' "$LINUX/$theirs"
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
	same "$(in_tree status --porcelain; ls build)" $'linux\nlock\nlogs'
	[ ! "$WORK/copy/linux.tar.gz" -nt build/linux/Makefile ]
	LINUX=/no/such expect 1 scripts/series/tree.sh
	has "$err" 'no Linux source at /no/such'
	LINUX=$PWD/configs expect 1 scripts/series/tree.sh
	has "$err" 'not a Linux source tree'
}

test_signoff_is_the_senders() {
	start_built
	git init -q
	git config user.name Sender
	git config user.email sender@example.invalid
	SIGNOFF=1 scripts/series/mail.sh
	has "$(cat build/series/0001-*)" '^Signed-off-by: Sender <sender@example.invalid>$'
}

check saving_changes_nothing saving_changes_nothing
check dropping_patches dropping_patches
check_all
