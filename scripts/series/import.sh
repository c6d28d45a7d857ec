#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make the Linux source the commit "import" of build/linux.  The source itself
# is only read.
. "$(dirname "$0")/lib.sh"

source=${LINUX:-/usr/src/linux-source-6.12.tar.xz}
[ -e "$source" ] ||
	die "there is no Linux source at $source" \
		"Set LINUX= to a tree or tarball of Linux 6.12.y."
source=$(realpath "$source")
[[ $source/ != "$BUILD"/* ]] ||
	die "LINUX=$source is inside build/" "Name a source of your own."

# Of a git checkout only the tracked files: it may hold a build, too.
list_files() {
	if [ -e "$1/.git" ]; then
		git -C "$1" ls-files -z
	else
		(cd "$1" && find . \( -type f -o -type l \) -printf '%P\0')
	fi
}

import_directory() {
	local tree commit

	grep -qs '^PATCHLEVEL = ' "$1/Makefile" ||
		die "$source is not a Linux source tree" \
			"Set LINUX= to a tree or tarball of Linux 6.12.y."
	[ -e "$1/.git" ] || [ ! -e "$1/.config" ] ||
		die "$source has been built in" "Run \"make mrproper\" in a copy of it."

	export GIT_INDEX_FILE=$STATE/import-index
	rm -f "$GIT_INDEX_FILE" "$GIT_INDEX_FILE.lock"
	list_files "$1" | git -C "$1" --git-dir="$TREE/.git" --work-tree=. \
		-c core.compression=0 -c core.fsync=none \
		update-index -z --add --remove --stdin
	tree=$(linux_git write-tree)
	commit=$(echo "Linux $(version_of "$tree")" | commit_tree "$tree")
	linux_git update-ref refs/tags/import "$commit"
}

import_tarball() {
	unpack "$source" "$BUILD/import"
	import_directory "$BUILD/import"
	rm -rf "$BUILD/import"
}

lock_build
if [ ! -d "$STATE" ]; then
	git init -q -b series "$TREE"
	# Repacking 1.5 GB behind the user's back would be no favour.
	linux_git config gc.auto 0
	linux_git config core.autocrlf false
	mkdir "$STATE"
fi

key=$(find "$source" -name .git -prune -o ! -type d -printf '%p %s %T@\n' | digest)
if is_stamped "$STATE/import" "$key"; then
	exit 0
elif [ -d "$source" ]; then
	step import "Importing $source" import_directory "$source"
else
	step import "Importing $source" import_tarball
fi
echo "$key" >"$STATE/import"
