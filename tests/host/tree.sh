#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Moving a series in and out of a tree loses no work, on either base.
# shellcheck disable=SC2016,SC2119 # the stand-in for mv expands its own; start has a default
. "$(dirname "$0")/../lib/toy.sh"

# add_file PATH: to the patch that adds our file.
add_file() {
	sed -i "s|^Adds: $ours|&\nAdds: $1|" patches/reads/*.patch
}

start_afresh() {
	start
	rm -rf build
}

test_saving_changes_nothing() {
	start
	in_tree rebase -qf base
	scripts/series/save.sh
	diff -r --no-dereference -x build .. "$WORK/template"
}

test_an_edit_rewrites_only_its_file() {
	start
	touch "$WORK/before"
	sleep 0.1
	echo '/* more */' >>$ours
	scripts/series/tree.sh
	same "$(find "$tree" -name .git -prune -o -type f -newer "$WORK/before" -print)" \
		"$tree"/$ours
}

test_work_in_the_tree_is_saved() {
	start
	echo '/* more */' >>"$tree"/$theirs
	fold_into Share
	# A later patch changes a file that an earlier one of ours added.
	echo '/* later */' >>"$tree"/$ours
	echo '/* new */' >"$tree"/kernel/new.c
	rm "$tree"/tools/stat.c
	chmod +x "$tree"/$ours
	commit '[RFC] Do more'
	scripts/series/save.sh
	has "$(<$ours)" later
	[ -x $ours ]
	comes_back
}

test_unsaved_work_is_not_replaced() {
	start
	echo '/* there */' >>"$tree"/$theirs
	scripts/series/tree.sh
	expect 1 scripts/series/save.sh
	has "$err" 'belong to no patch'
	expect 1 scripts/series/mail.sh

	echo '/* here */' >>$ours
	expect 1 scripts/series/tree.sh
	has "$err" 'make save'
	fold_into Share
	expect 1 scripts/series/tree.sh

	scripts/series/save.sh
	scripts/series/tree.sh
	has "$(tail -qn 1 "$tree"/$ours)" here
	has "$(tail -qn 1 "$tree"/$theirs)" there
}

test_a_file_changed_on_both_sides_is_refused() {
	start
	echo '/* here */' >>$ours
	echo '/* there */' >>"$tree"/$ours
	fold_into Share
	expect 1 scripts/series/save.sh
	has "$err" "$ours has changed both"
	has "$(tail -n 1 $ours)" here
	diff -r patches "$WORK/template/repo/patches"
}

test_a_rebase_is_not_interrupted() {
	start
	edit_commits 1s/pick/edit/
	expect 1 scripts/series/tree.sh
	has "$err" 'rebase is in progress'
	expect 1 scripts/series/save.sh
}

# Kill "make tree" when git has written a new file and one of ours, but not a third.
interrupt_a_checkout() {
	start
	echo '/* new */' >kernel/events/added.c
	add_file kernel/events/added.c
	echo '/* more */' >>$ours
	echo '/* new */' >kernel/events/last.c
	add_file kernel/events/last.c
	echo 'last.c filter=stop' >"$tree"/.git/info/attributes
	in_tree config filter.stop.smudge 'kill -KILL 0'
	expect 137 setsid scripts/series/tree.sh
	rm "$tree"/.git/info/attributes
	has "$(<"$tree"/$ours)" more
	[ ! -e "$tree"/kernel/events/last.c ]
}

test_an_interrupted_checkout_resumes() {
	interrupt_a_checkout
	echo '/* again */' >>$ours
	scripts/series/tree.sh
	same "$(in_tree status --porcelain)" ""
	has "$(<"$tree"/$ours)" again
	cmp {,"$tree"/}kernel/events/last.c
}

test_an_edit_after_an_interrupted_checkout_is_kept() {
	local file

	for file in $ours kernel/events/added.c $theirs; do
		interrupt_a_checkout
		echo '/* there */' >>"$tree/$file"
		expect 1 scripts/series/tree.sh
		has "$(tail -n 1 "$tree/$file")" there
	done
	# Only the edit is left over, so it can be saved.
	same "$(in_tree diff --name-only)" $theirs
}

test_an_untracked_file_is_not_overwritten() {
	start
	echo mine >"$tree"/kernel/new.c
	echo pulled >kernel/new.c
	add_file kernel/new.c
	expect 1 scripts/series/tree.sh
	has "$err" kernel/new.c
	same "$(<"$tree"/kernel/new.c)" mine

	rm "$tree"/kernel/new.c
	scripts/series/tree.sh
	same "$(<"$tree"/kernel/new.c)" pulled
}

test_a_source_that_no_commit_has_is_not_left_behind() {
	start
	touch "$tree"/kernel/{new.c,new.c~,new.c.orig}
	expect 1 scripts/series/mail.sh
	has "$err" ' kernel/new\.c$'
	echo '#include "new.c"' >>"$tree"/$theirs
	fold_into Share
	refused_to_save ' kernel/new\.c$'
	lacks "$err" 'new\.c.'
}

test_a_commit_counts_while_another_is_checked_out() {
	start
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
	start
	in_tree checkout -q HEAD~3
	refused_to_save 'not on the branch'
	in_tree checkout -q -b older
	refused_to_save 'not on the branch'
}

test_what_a_patch_cannot_hold_is_refused() {
	start
	in_tree commit -q --allow-empty -m $'Mine\n\nAbove\n---\nBelow'
	refused_to_save 'would end it early'

	in_tree reset -q --hard built
	printf '\0' >"$tree"/$theirs
	in_tree commit -qam Binary
	refused_to_save 'binary file'

	in_tree reset -q --hard built~
	in_tree merge -q --no-ff -m Merge built
	refused_to_save 'has a merge'

	in_tree reset -q --hard built
	commit 'Add reads'
	refused_to_save 'no subject of its own'
}

test_notes_under_a_patch_are_kept() {
	start_afresh
	sed -i '0,/^---$/s//&\nv2: shorter/' patches/reads/0001-* "$backport"/Add-reads.patch
	scripts/series/tree.sh
	in_tree commit -q --allow-empty -m Mine
	scripts/series/save.sh
	same "$(grep -rx 'v2: shorter' patches | wc -l)" 2

	edit_commits '/Add reads/a exec git commit -q --amend -m Other'
	expect 1 scripts/series/save.sh
	has "$err" 'has notes'
}

test_an_interrupted_save_loses_nothing() {
	local signal

	for signal in INT:0 KILL:137; do
		start
		# Every later patch gets a new number.
		edit_commits '/Add reads/i exec git commit -q --allow-empty -m Mine'
		edit_commits '/Add reads/a exec git commit -q --allow-empty -m Next'
		mkdir ../bin
		printf '#!/bin/sh\ncase $3 in *Next.patch) kill -%s 0; esac\nexec /bin/mv "$@"\n' \
			"${signal%:*}" >../bin/mv
		chmod +x ../bin/mv
		PATH=$WORK/copy/bin:$PATH expect "${signal#*:}" setsid scripts/series/save.sh
		[ "${signal#*:}" = 0 ] || scripts/series/save.sh
		comes_back
		(on "$OLDER" && scripts/series/tree.sh)
	done
}

test_a_linux_of_the_users_in_build_is_left_alone() {
	start
	rm -rf "$tree"
	cp -a "$LINUX" ../mine
	ln -s ../../mine "$tree"
	expect 1 scripts/series/tree.sh
	has "$err" 'not a tree that "make tree" has made'
	diff -r "$LINUX" ../mine
}

test_linux_from_a_git_checkout() {
	start_afresh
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
	start_afresh
	sed -i 9s/core/other/ "$LINUX/$theirs"
	expect 1 scripts/series/tree.sh
	has "$err" "^error: patches/fixes/0001-.* does not apply to Linux $BASE.1\$"
}

test_a_change_of_linux_near_a_hunk_is_kept() {
	start
	sed -i 8s/core/other/ "$LINUX/$theirs"
	expect 0 scripts/series/tree.sh
	has "$err" 'differs near a hunk of patches/fixes/0001-'
	same "$(sed -n 8,11p "$tree/$theirs")" $'other 8\ncore 9\nfixed\ncore 11'
}

test_a_hunk_does_not_stray_into_another_function() {
	start
	sed -i 9s/core/other/ "$LINUX/$theirs"
	seq -f 'core %g' 9 11 >>"$LINUX/$theirs"
	expect 1 scripts/series/tree.sh
	has "$err" '^error: patches/fixes/0001-.* does not apply'
}

test_moving_to_a_newer_stable_release() {
	start
	sed -i 's/^SUBLEVEL = .*/SUBLEVEL = 999/' "$LINUX/Makefile"
	sed -i 6,8s/core/other/ "$LINUX/$theirs"
	expect 1 scripts/series/tree.sh

	in_tree rebase -q --onto import base
	scripts/series/save.sh
	scripts/series/tree.sh
	same "$(in_tree log -1 --format=%s base)" "Linux $BASE.999"
	comes_back
}

test_a_patch_that_linux_has_drops_out() {
	start
	patch -d "$LINUX" -p1 <"$(echo patches/fixes/0001-*)"
	expect 0 scripts/series/tree.sh
	has "$err" 'already has patches/fixes/0001-'
}

test_every_file_has_one_owner() {
	start
	touch kernel/stray.c
	expect 1 scripts/series/tree.sh
	has "$err" 'no patch adds: kernel/stray.c'

	mv kernel/stray.c $theirs
	add_file $theirs
	expect 1 scripts/series/tree.sh
	has "$err" "already has: $theirs"
}

test_sources_from_a_tarball_or_from_nowhere() {
	start_afresh
	tar -C "$WORK/copy" -czf ../linux.tar.gz "linux-$BASE"
	LINUX=../linux.tar.gz scripts/series/tree.sh
	same "$(in_tree status --porcelain; ls build)" "linux$SUFFIX"$'\nlock\nlogs'
	[ ! "$WORK/copy/linux.tar.gz" -nt "$tree"/Makefile ]
	LINUX=/no/such expect 1 scripts/series/tree.sh
	has "$err" 'no Linux source at /no/such'
	LINUX=$PWD/patches expect 1 scripts/series/tree.sh
	has "$err" 'not a Linux source tree'
}

test_signoff_is_the_senders() {
	start
	git init -q
	export GIT_CONFIG_GLOBAL=$WORK/copy/gitconfig
	SIGNOFF=1 expect 1 scripts/series/mail.sh
	git config --global user.name Sender
	git config --global user.email sender@example.invalid
	SIGNOFF=1 scripts/series/mail.sh
	find build/series -name '*.patch' | while read -r patch; do
		same "$(grep ^Signed-off-by: "$patch")" 'Signed-off-by: Sender <sender@example.invalid>'
	done
}

test_another_version_of_linux_is_refused() {
	local other=$OLDER

	start
	toy_linux ../old 5.15.3
	LINUX=../old expect 1 scripts/series/tree.sh
	has "$err" 'Linux 5\.15\.3, which is not supported'
	has "$err" "$OLDER.* $NEWEST"
	BASE=5.15 expect 2 make tree
	has "$err" "$OLDER.*$NEWEST"

	[ "$BASE" = "$NEWEST" ] || other=$NEWEST
	tar -C .. -cJf ../other.tar.xz "linux-$other"
	LINUX=../other.tar.xz expect 1 scripts/series/tree.sh
	has "$err" "Give BASE=$other\\.\$"
	same "$(in_tree rev-parse import)" "$(in_tree rev-parse base)"
}

test_a_patch_outside_the_lists_is_not_passed_by() {
	start
	cp patches/fixes/0001-* patches/0002-mine.patch
	expect 1 scripts/series/tree.sh
	has "$err" 'no list has patches/0002-mine.patch'

	mv patches/0002-mine.patch "$backport"
	commit Mine
	expect 1 scripts/series/save.sh
	[ -e "$backport/0002-mine.patch" ]
}

# In the user's own file, in the environment, and in the tree.
test_the_users_git_settings_change_nothing() {
	local setting settings=(diff.suppressBlankEmpty=true diff.noprefix=true diff.context=1
		format.suffix=.txt format.signOff=true format.thread=deep format.numbered=false
		format.useAutoBase=true core.autocrlf=true core.abbrev=20 color.ui=always
		commit.gpgSign=true log.showSignature=true apply.whitespace=error am.keepcr=true)

	start
	scripts/series/mail.sh
	mv build/series ../wanted
	rm -rf "$tree"
	for setting in "${settings[@]}"; do
		git config -f ../gitconfig "${setting%=*}" "${setting#*=}"
	done
	mkdir -p ../home/git
	echo '* text eol=crlf' >../home/git/attributes
	export GIT_CONFIG_GLOBAL=$WORK/copy/gitconfig XDG_CONFIG_HOME=$WORK/copy/home GIT_DIFF_OPTS=-u0
	export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=format.from GIT_CONFIG_VALUE_0='A <a@example.invalid>'

	scripts/series/tree.sh
	diff -r -x .git {.,"$WORK/template/repo"}/"$tree"
	plain_git -C "$tree" rebase -qf base
	cat ../gitconfig >>"$tree/.git/config"
	scripts/series/save.sh
	diff -r --no-dereference -x build . "$WORK/template/repo"
	scripts/series/mail.sh
	diff -r -I '^Date: ' build/series ../wanted
}

for base in "$OLDER" "$NEWEST"; do
	set_base "$base"
	check_all | sed "s/^\(not \)\?ok - /&$base: /"
done
