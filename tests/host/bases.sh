#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Topics, and how the backport follows the newest base.
. "$(dirname "$0")/../lib/toy.sh"

# both_have REGEX: in our file, once each tree is up to date.
both_have() {
	local base

	for base in "$OLDER" "$NEWEST"; do
		on "$base"
		scripts/series/tree.sh
		has "$(<"$tree/$ours")" "$1"
	done
	has "$(<build/linux/$ours)" 'old spelling'
	lacks "$(<$ours)" 'old spelling'
}

test_the_backport_holds_only_what_differs() {
	start
	same "$(<"$backport/series")" "backports/$OLDER/bpf-Restore-a-helper.patch
fixes/0001-Fix-the-core.patch
backports/$OLDER/Add-reads.patch reads/0001-Add-reads.patch
backports/$OLDER/Add-batches.patch reads/0002-Add-batches.patch
tools/0001-Share-counters.patch"
	lacks "$(cat "$backport"/*.patch)" direct.c
	same "$(grep '^[-+][a-z]' "$backport/our-files.diff")" $'-direct 3\n+old spelling'
	same "$(find kernel -type f)" $ours
	[[ -e build/linux/kernel/compat.h && ! -e build/linux-$NEWEST/kernel/compat.h ]]
}

test_stock_is_pristine_but_for_the_older_bases_helper() {
	start "$NEWEST"
	same "$(in_tree rev-parse stock)" "$(in_tree rev-parse base)"
	on "$OLDER"
	same "$(in_tree log --format=%s base..stock)" 'bpf: Restore a helper'
}

test_an_edit_in_any_commit_of_either_tree_reaches_both() {
	local base subject

	for base in "$OLDER" "$NEWEST"; do
		for subject in 'Add reads' 'Add batches' Share; do
			start "$base"
			change $ours 35 mended
			fold_into "$subject"
			scripts/series/save.sh
			comes_back
			both_have mended
		done
	done
}

test_a_twin_follows_an_edit_to_the_lines_that_it_changes() {
	start "$NEWEST"
	change $ours 20 mended
	fold_into 'Add batches'
	scripts/series/save.sh
	both_have mended
	diff -r "$backport" "$WORK/template/repo/$backport"
}

test_an_edit_here_near_a_later_patchs_lines_reaches_both() {
	start
	sed -i '18s/.*/mended/' $ours
	both_have mended
}

test_an_edit_in_the_backport_that_the_newest_cannot_take_is_refused() {
	start "$OLDER"
	change $ours 3 'older spelling'
	fold_into 'Add reads'
	refused_to_save 'lines that differ'
	BACKPORT=1 scripts/series/save.sh
	cmp $ours "$WORK/template/repo/$ours"
	comes_back

	start "$OLDER"
	change $ours 20 mended
	fold_into 'Add batches'
	refused_to_save 'reads/0002-.* would not fit'

	# As the error advises.
	on "$NEWEST"
	change $ours 20 mended
	fold_into 'Add batches'
	scripts/series/save.sh
	on "$OLDER"
	BACKPORT=1 scripts/series/save.sh
	both_have mended
	diff -r "$backport" "$WORK/template/repo/$backport"
}

test_an_edit_here_to_the_backports_lines_is_not_dropped() {
	start "$OLDER"
	sed -i '3s/.*/new spelling/' $ours
	expect 1 scripts/series/tree.sh
	has "$err" 'our-files.diff no longer fits'
	BACKPORT=1 scripts/series/save.sh
	both_have direct
	has "$(<"$backport/our-files.diff")" '^-new spelling$'
}

test_saving_the_backport_does_not_undo_an_edit_here() {
	start "$OLDER"
	sed -i '35s/.*/mended/' $ours
	commit Mine
	scripts/series/save.sh
	both_have mended
}

test_a_patch_that_comes_to_differ_is_copied() {
	start "$OLDER"
	change tools/stat.c 10 older
	fold_into Share
	edit_commits '/Fix the core/a exec git commit -q --amend -m "Fix the core" -m Why'
	expect 0 scripts/series/save.sh
	has "$err" "Only $OLDER gets .*/Share-counters.patch"
	has "$err" "Only $OLDER gets .*/Fix-the-core.patch"
	diff -r -x backports patches "$WORK/template/repo/patches"
	comes_back
}

test_the_list_follows_new_numbers_names_and_topics() {
	local before

	start "$OLDER"
	before=$(in_tree log --format=%T)
	on "$NEWEST"
	edit_commits '/Add reads/i exec git commit -q --allow-empty -m First
		/Add batches/a exec git commit -q --amend -m "Read several"
		/Fix the core/a exec git commit -q --amend -m "Mend it"
		/The tools/d'
	scripts/series/save.sh
	has "$(<"$backport/series")" '^fixes/0001-Mend-it.patch$'
	has "$(<"$backport/series")" ' reads/0003-Read-several.patch$'
	has "$(<"$backport/series")" '^reads/0004-Share-counters.patch$'
	[ ! -e patches/tools ]
	on "$OLDER"
	scripts/series/tree.sh
	same "$(in_tree log --format=%T)" "$before"
}

test_new_numbers_do_not_stop_a_save_of_the_backport() {
	start "$OLDER"
	commit Older
	on "$NEWEST"
	edit_commits '/Add reads/i exec git commit -q --allow-empty -m First'
	scripts/series/save.sh
	on "$OLDER"
	scripts/series/save.sh
	comes_back
}

test_make_save_saves_both_trees() {
	start "$NEWEST"
	change tools/stat.c 10 newer
	fold_into Share
	on "$OLDER"
	change $ours 35 mended
	fold_into 'Add reads'
	env -u BASE make save
	has "$(cat patches/tools/0001-*)" '^\+newer$'
	both_have mended
}

test_a_file_that_the_backport_does_not_list_is_left_out() {
	start "$NEWEST"
	echo new >"$tree/kernel/new.c"
	commit New
	scripts/series/save.sh
	on "$OLDER"
	scripts/series/tree.sh
	commit Older
	scripts/series/save.sh
	[[ -e kernel/new.c && ! -e $tree/kernel/new.c ]]
}

test_a_dropped_patch_takes_its_files_along() {
	start "$NEWEST"
	echo new >"$tree/kernel/new.c"
	commit New
	scripts/series/save.sh
	echo tools/0002-New.patch >>"$backport/series"
	in_tree reset -q --hard HEAD~
	scripts/series/save.sh
	diff -r --no-dereference -x build . "$WORK/template/repo"
}

test_what_is_no_topic_is_refused() {
	start "$NEWEST"
	edit_commits 1d
	refused_to_save 'is in no topic'
	in_tree reset -q --hard built
	letter ../up
	refused_to_save 'cannot be called'
	in_tree reset -q --hard built
	commit $'Again\n\nTopic: reads'
	refused_to_save 'cannot be called'
	in_tree reset -q --hard built
	letter more 'Depends: later'
	refused_to_save 'no topic before it'
	in_tree reset -q --hard built
	change $theirs 1 more
	letter more
	refused_to_save 'changes files'
}

# am TOPIC...: onto a copy of Linux.
am() {
	local topic

	rm -rf ../am
	git clone -q -b base "$tree" ../am
	for topic; do
		git -C ../am am "$PWD/build/series/$topic"/*.patch
	done
}

test_a_topic_is_mailed_on_just_its_dependencies() {
	start "$NEWEST"
	# Its context has a line of "tools", on which it does not depend.
	letter more 'Depends: reads'
	change tools/stat.c 12 more
	commit More
	scripts/series/save.sh
	scripts/series/mail.sh
	am fixes reads more
	am tools
	am .
	same "$(git -C ../am rev-parse 'HEAD^{tree}')" "$(in_tree rev-parse 'HEAD^{tree}')"

	has "$(cat build/series/reads/0000-*)" '^Subject: \[RFC PATCH 0/2\] The reads$'
	same "$(sed -n '/^Why/,/^test/p' build/series/more/0000-*)" "Why more.

The series applies to v$NEWEST.1, on top of these series, in this order:

  fixes: \"The fixes\"
  reads: \"The reads\"

test (1):"
}

test_a_topic_that_needs_more_than_it_says_is_refused() {
	start "$NEWEST"
	letter more 'Depends: reads'
	change tools/stat.c 10 more
	commit More
	scripts/series/save.sh
	expect 1 scripts/series/mail.sh
	has "$err" '"more" does not apply on top of just: fixes reads$'
}

# The steps of "Moving to the next release" in Documentation/building.rst.
test_moving_to_the_next_release() {
	local before next=${NEWEST%.*}.$((${NEWEST#*.} + 1))

	start "$OLDER"
	before=$(history_of_tree)
	# It has the first patch, and other lines around the last.
	toy_linux "../linux-$next" "$next.0"
	sed -i '10s/.*/fixed/' "../linux-$next/$theirs"
	sed -i 6,8s/tool/next/ "../linux-$next/tools/stat.c"

	sed -i "s/^NEWEST=.*/NEWEST=$next/" scripts/lib.sh
	mv "build/linux-$NEWEST" "build/linux-$next"
	on "$next"
	expect 2 make tree
	in_tree rebase -q --onto import base
	in_tree tag -f base import
	edit_commits '/The fixes/d'
	expect 2 make save
	has "$err" '"reads" depends on "fixes"'
	edit_commits '/The reads/a exec git commit -q --amend --allow-empty -m Reads -m "Topic: reads"'
	make save
	make series
	comes_back

	on "$OLDER"
	make save BACKPORT=1
	comes_back
	same "$(history_of_tree)" "$before"
}

test_what_is_installed_is_of_the_newest_base() {
	start "$OLDER"
	# shellcheck disable=SC2016 # the stand-in expands it
	printf '#!/bin/sh\necho "$BASE $LINUX" >&2; exit 1\n' >scripts/build/bpftool.sh
	unset BASE LINUX
	expect 2 make -s install-tool DESTDIR=stage
	same "$(head -n 1 <<<"$err")" "$NEWEST "
	expect 2 make -s deb
	same "$(head -n 1 <<<"$err")" "$NEWEST "
	expect 2 make -s install-tool DESTDIR=stage "BASE=$OLDER"
	same "$(head -n 1 <<<"$err")" "$OLDER "
	for base in "$OLDER" "$NEWEST"; do
		expect 2 make -s deb "LINUX=../linux-$base"
		same "$(head -n 1 <<<"$err")" "$base ../linux-$base"
	done
}

check_all
