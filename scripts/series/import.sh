#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make the Linux source the commit "import" of the tree.  The source itself is only read.
. "$(dirname "$0")/lib.sh"

scratch=$BUILD/import$SUFFIX
remedy="Set LINUX= to a tree or tarball of Linux $OLDER.y, or with BASE=$NEWEST of $NEWEST.y."

check_source() {
	local version

	version=$(source_version "$source")
	case $version in
	"$BASE".*) ;;
	"$OLDER".* | "$NEWEST".*)
		die "$source is Linux $version, and BASE is $BASE" "Give BASE=${version%.*}."
		;;
	*.*.*) die "$source is Linux $version, which is not supported" "$remedy" ;;
	*) die "$source is not a Linux source tree" "$remedy" ;;
	esac
}

# Of a git checkout only the tracked files: it may hold a build, too.
list_files() {
	if [ -e "$1/.git" ]; then
		git -C "$1" ls-files -z
	else
		(cd "$1" && find . \( -type f -o -type l \) -printf '%P\0')
	fi
}

# commit_directory DIRECTORY INDEX: make its files the commit "import" of $TREE.
commit_directory() {
	local tree commit

	[ -e "$1/.git" ] || [ ! -e "$1/.config" ] ||
		die "$source has been built in" "Run \"make mrproper\" in a copy of it."

	rm -f "$2" "$2.lock"
	list_files "$1" | GIT_INDEX_FILE=$2 plain_git -C "$1" --git-dir="$TREE/.git" --work-tree=. \
		-c core.compression=0 -c core.fsync=none \
		update-index -z --add --remove --stdin
	tree=$(GIT_INDEX_FILE=$2 linux_git write-tree)
	commit=$(as_project linux_git commit-tree -m "Linux $(version_of "$tree")" "$tree")
	linux_git update-ref refs/tags/import "$commit"
}

# The files get the time of now, so that Kbuild trusts no object of another Linux.
import_source() {
	if [ -d "$source" ]; then
		commit_directory "$source" "$1"
	else
		unpack "$source" "$scratch/files" --touch
		commit_directory "$scratch/files" "$1"
	fi
}

import_again() {
	import_source "$STATE/import-index"
	rm -rf "$scratch"
}

# The tree appears complete or not at all, so all that differs in it is the user's work.
create_tree() {
	local TREE=$scratch/linux

	rm -rf "$scratch"
	plain_git init -q -b series "$TREE"
	# Repacking 1.5 GB behind the user's back would be no favour.
	linux_git config gc.auto 0
	linux_git config core.autocrlf false
	mkdir "$TREE/.git/bpf-pmu"

	import_source "$TREE/.git/index"
	if [ -d "$source" ]; then
		linux_git checkout-index -a -u
	else
		find "$scratch/files" -mindepth 1 -maxdepth 1 ! -name .git -exec mv -t "$TREE" {} +
		linux_git update-index -q --refresh
	fi
	linux_git update-ref refs/heads/series import
	linux_git update-ref refs/tags/built import
	mv -T "$TREE" "$BUILD/linux$SUFFIX"
	rm -rf "$scratch"
}

[[ -z ${LINUX:-} || -e $LINUX ]] || die "there is no Linux source at $LINUX" "$remedy"

lock_build
if [[ ! -e $TREE && ! -L $TREE ]]; then
	import=create_tree
elif [[ -d $STATE && -n $(ref built) ]]; then
	import=import_again
else
	die "$NAME is not a tree that \"make tree\" has made" \
		"Move it out of build/.  To build from it, name it with LINUX=."
fi

source=${LINUX:-$("$TOP/scripts/series/fetch.sh")}
source=$(realpath -- "$source")
[[ -z ${LINUX:-} || $source/ != "$BUILD"/* ]] ||
	die "LINUX=$source is inside build/" "Name a source of your own."

key=$(find "$source" -name .git -prune -o ! -type d -printf '%p %s %T@\n' | digest)
if ! is_stamped "$STATE/import" "$key"; then
	check_source
	step "import$SUFFIX" "Importing $source" $import
	echo "$key" >"$STATE/import"
fi
