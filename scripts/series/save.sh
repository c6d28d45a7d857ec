#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the commits of build/linux back to patches/ and to our files.
. "$(dirname "$0")/lib.sh"

# A diff that no configuration changes, and that does not churn with its blobs.
plain_diff() {
	linux_git diff-tree -p --no-commit-id --no-renames "$@" | sed '/^index /d'
}

# The files that commit $2 has and commit $1 has not.
added_between() {
	linux_git diff-tree -r --name-only --no-renames --diff-filter=A "$1" "$2"
}

write_patch() {
	local diff

	linux_git log -1 --format='From: %an <%ae>%nSubject: %s%n%n%b---' "$1"
	added_between "$1^" "$1" | sed 's/^/Adds: /'
	diff=$(plain_diff --diff-filter=a "$1")
	[ -z "$diff" ] || printf '\n%s\n' "$diff"
}

write_maintainers() {
	echo "The entry that the series adds to Linux's MAINTAINERS file."
	echo "\"make save\" writes this copy."
	echo
	plain_diff "$base" HEAD -- MAINTAINERS | sed -n '/^+++/d; s/^+\(.\)/\1/p'
}

# "mode blob" of a path in a commit, and here; nothing if it is not there.
blob_in() {
	linux_git ls-tree --format='%(objectmode) %(objectname)' "$1" -- "$2"
}

blob_here() {
	local mode=100644

	[ -f "$TOP/$1" ] || return 0
	[ ! -x "$TOP/$1" ] || mode=100755
	echo "$mode $(git hash-object --no-filters "$TOP/$1")"
}

# Sets "changed" to our files that differ in build/linux, or refuses.
find_changed_files() {
	local path was now here

	changed=()
	for path in $({
		added_between "$base" HEAD
		added_between base built
	} | sort -u); do
		if [[ " ${SHARED[*]} " != *" ${path%%/*} "* ||
		      $path =~ ^Documentation/[^/]*$ ]]; then
			die "the series adds $path, for which this repository has no place" \
				"New files go in ${SHARED[*]}; pages in a subdirectory."
		fi
		was=$(blob_in built "$path")
		now=$(blob_in HEAD "$path")
		here=$(blob_here "$path")
		if [ "$now" = "$was" ] || [ "$now" = "$here" ]; then
			continue
		fi
		[ "$here" = "$was" ] ||
			die "$path has changed both here and in build/linux; nothing was saved" \
				"Make the two the same, or undo one change."
		changed+=("$path")
	done
}

lock_build
if [ ! -d "$STATE" ] || [ -z "$(ref built)" ]; then
	die "there is no build/linux to save from" "\"make tree\" creates it."
fi
refuse_during_rebase
! tree_is_dirty ||
	die "build/linux has edits that belong to no patch; nothing was saved" \
		"Commit them there: git commit -a --fixup=COMMIT; git rebase -i --autosquash base"

base=$(linux_git rev-list --max-parents=0 HEAD)
[ -z "$(linux_git log --format=%h -E --grep='^(fixup|squash|amend)! ' HEAD)" ] ||
	die "build/linux has fixup commits; nothing was saved" \
		"Fold them in there: git rebase -i --autosquash base"

if ! is_stamped "$STATE/patches" "$(patches_key)"; then
	if [ "$(ref HEAD)" = "$(ref built)" ]; then
		say "==> build/linux has nothing new"
		exit 0
	fi
	die "the patches have changed both here and in build/linux; nothing was saved" \
		"Put the changes to patches/ aside, save, and make them again."
fi

find_changed_files

rm -rf "$STATE/new"
mkdir "$STATE/new"
number=0
for commit in $(linux_git rev-list --reverse "$base..HEAD"); do
	number=$((number + 1))
	name=$(printf '%04d-%.52s.patch' $number "$(linux_git log -1 --format=%f "$commit")")
	write_patch "$commit" >"$STATE/new/$name"
done

for path in "${changed[@]}"; do
	rm -f "$TOP/$path"
	if [ -n "$(blob_in HEAD "$path")" ]; then
		mkdir -p "$TOP/${path%/*}"
		cp "$TREE/$path" "$TOP/$path"
	fi
done
rm -f "$TOP"/patches/*.patch
cp "$STATE"/new/* "$TOP/patches"
write_maintainers >"$TOP/MAINTAINERS"

linux_git update-ref refs/tags/base "$base"
linux_git update-ref refs/tags/built HEAD
patches_key >"$STATE/patches"
rm -f "$STATE/inputs"
say "==> Saved $number patches and ${#changed[@]} changed files"
