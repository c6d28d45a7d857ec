# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the suites use its variables
# Our scripts, in a repository with a series of four patches, for two Linuxes of three files.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
export GIT_SEQUENCE_EDITOR=true
# What the tests do in a tree is not what is tested.
export GIT_CONFIG_GLOBAL=/dev/null
ours=kernel/events/direct.c
theirs=kernel/events/core.c
backport=patches/backports/$OLDER

# toy_linux DIRECTORY VERSION
toy_linux() {
	local parts

	IFS=. read -ra parts <<<"$2"
	mkdir -p "$1"/{kernel/events,tools}
	printf 'VERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = %s\n' "${parts[@]}" >"$1/Makefile"
	seq -f 'core %g' 60 | sed '12s/.*//' >"$1/$theirs"
	seq -f 'tool %g' 20 >"$1/tools/stat.c"
	# As in Debian's source.
	echo '/*' >"$1/.gitignore"
}

# on VERSION: the base of the commands that follow.
on() {
	set_base "$1"
	export LINUX=$WORK/copy/linux-$1
	tree=build/linux$SUFFIX
}

in_tree() {
	git -C "$tree" "$@"
}

# commit MESSAGE: all that is in the tree.
commit() {
	in_tree add -f .
	in_tree commit -q --allow-empty -m "$1"
}

# change FILE LINE TEXT: in the tree.
change() {
	sed -i "$2s|.*|$3|" "$tree/$1"
}

# fold_into SUBJECT: the edits in the tree.
fold_into() {
	in_tree commit -qa --fixup=":/^$1"
	in_tree rebase -qi --autosquash base
}

# edit_commits SED-SCRIPT: as with "git rebase -i".
edit_commits() {
	SCRIPT=$1 GIT_SEQUENCE_EDITOR="sed -i \"\$SCRIPT\"" in_tree rebase -qi base
}

letter() {
	[ "$BASE" = "$OLDER" ] || commit "The $1"$'\n\n'"Why $1."$'\n\n'"Topic: $1"$'\n'"${2:-}"
}

toy_commits() {
	letter fixes
	change $theirs 10 fixed
	commit 'Fix the core'
	letter reads $'Depends: fixes\nPrefix: RFC PATCH'
	change $theirs 30 direct
	seq -f 'direct %g' 40 >"$tree/$ours"
	[ "$BASE" = "$NEWEST" ] || change $ours 3 'old spelling'
	commit 'Add reads'
	change $theirs 50 batch
	change $ours 20 batch
	commit 'Add batches'
	letter tools
	change tools/stat.c 10 shared
	commit 'Share counters'
}

# On the older base, the first patch is its own, and two others need other context.
make_toy() (
	mkdir -p "$WORK/copy/repo/patches"
	cd "$WORK/copy/repo"
	cp -a "$TOP"/{Makefile,scripts} .
	ln -sf /bin/true scripts/build/deps.sh
	printf 'All of it\n\nWhy all.\n' >patches/cover-letter
	toy_linux "../linux-$NEWEST" "$NEWEST.1"
	toy_linux "../linux-$OLDER" "$OLDER.1"
	sed -i '31s/$/, older/; 51s/$/, older/' "../linux-$OLDER/$theirs"

	for base in "$NEWEST" "$OLDER"; do
		on "$base"
		scripts/series/tree.sh
		if [ "$BASE" = "$OLDER" ]; then
			echo compat >"$tree/kernel/compat.h"
			commit 'bpf: Restore a helper'
		fi
		toy_commits
		scripts/series/save.sh
	done
	for base in "$NEWEST" "$OLDER"; do
		on "$base"
		scripts/series/tree.sh
	done
	cp -a "$WORK/copy" "$WORK/template"
)

# A fresh copy, with both trees made.
start() {
	local dir

	cd "$WORK"
	rm -rf copy
	cp -a template copy
	cd copy/repo
	for dir in build/linux*; do
		git -C "$dir" update-index -q --refresh
	done
	on "${1:-$BASE}"
}

# Each commit's subject and files.
history_of_tree() {
	in_tree log --format='%T %s' base..
}

# A new checkout gets the tree that there is now.
comes_back() {
	local before

	before=$(history_of_tree)
	rm -rf "$tree"
	scripts/series/tree.sh
	same "$(history_of_tree)" "$before"
}

# refused_to_save REGEX
refused_to_save() {
	expect 1 scripts/series/save.sh
	has "$err" "$1"
	diff -r --no-dereference -x build . "$WORK/template/repo"
}

check "the toy series is saved" make_toy
