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

# What a patch has under its "---" for its reviewers, which no commit holds.
notes_of() {
	sed -n '/^---$/,${/^diff --git /q; /^---$/d; /^Adds: /d; p}' "$1" |
		git stripspace
}

write_patch() {
	local diff subject

	subject=$(linux_git log -1 --format=%s "$1")
	! grep -qE '^(---([[:space:]]|$)|diff -|Index: )' <<<"$(linux_git log -1 --format=%b "$1")" ||
		die "a line in the message of \"$subject\" would end it early; nothing was saved" \
			"Reword each line that starts with \"---\", \"diff -\" or \"Index: \"."

	linux_git log -1 --format='From: %an <%ae>%nSubject: %s%n%n%b---' "$1"
	[ -z "${notes[$subject]:-}" ] || printf '%s\n' "${notes[$subject]}"
	notes[$subject]=
	added_between "$1^" "$1" | sed 's/^/Adds: /'
	diff=$(plain_diff --diff-filter=a "$1")
	! grep -q '^Binary files ' <<<"$diff" ||
		die "\"$subject\" changes a binary file; nothing was saved" "Leave that file out."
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
	while IFS= read -r path; do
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
	done < <({ added_between "$base" HEAD; added_between base built; } | sort -u)
}

# Is each patch here as the last save found it, or as it meant to leave it?
last_save_was_cut_off() {
	[ -e "$STATE/saving" ] && ! grep -qvxFf "$STATE/saving" <(patch_sums "$TOP/patches")
}

# put FILE PLACE: all at once, by way of a name that our_files passes by.
put() {
	mkdir -p "${2%/*}"
	cp -T --preserve=mode --remove-destination "$1" "$2.saving~"
	mv -T "$2.saving~" "$2"
}

lock_build
if [ ! -d "$STATE" ] || [ -z "$(ref base)" ]; then
	die "there is no build/linux to save from" "\"make tree\" creates it."
fi
refuse_during_rebase
undo_checkout
[ "$(linux_git branch --show-current)" = series ] ||
	die "build/linux is not on the branch \"series\"; nothing was saved" \
		"Go back to it there: git checkout series" \
		"Or make what is checked out the whole series: git checkout -B series"
! tree_is_dirty ||
	die "build/linux has edits that belong to no patch; nothing was saved" \
		"Commit them there: git commit -a --fixup=COMMIT; git rebase -i --autosquash base"
refuse_new_files
[ -z "$(linux_git rev-list --merges HEAD)" ] ||
	die "build/linux has a merge; nothing was saved" "Flatten it there: git rebase base"

base=$(linux_git rev-list --max-parents=0 HEAD)
[ -z "$(linux_git log --format=%h -E --grep='^(fixup|squash|amend)! ' HEAD)" ] ||
	die "build/linux has fixup commits; nothing was saved" \
		"Fold them in there: git rebase -i --autosquash base"

if ! is_stamped "$STATE/patches" "$(patches_key)" && ! last_save_was_cut_off; then
	if [ "$(ref HEAD)" = "$(ref built)" ]; then
		say "==> build/linux has nothing new"
		exit 0
	fi
	die "the patches have changed both here and in build/linux; nothing was saved" \
		"Put the changes to patches/ aside, save, and make them again."
fi

find_changed_files

declare -A notes
for patch in "$TOP"/patches/*.patch; do
	notes[$(sed -n '/^Subject: /{s///p; q}' "$patch")]+=$(notes_of "$patch")
done

rm -rf "$STATE/new"
mkdir "$STATE/new"
number=0
for commit in $(linux_git rev-list --reverse "$base..HEAD"); do
	number=$((number + 1))
	name=$(printf '%04d-%.52s.patch' $number "$(linux_git log -1 --format=%f "$commit")")
	write_patch "$commit" >"$STATE/new/$name"
done
for subject in "${!notes[@]}"; do
	[ -z "${notes[$subject]}" ] ||
		die "the patch \"$subject\" has notes, and no commit has that subject; nothing was saved" \
			"Give the commit that subject again, save, and rename the patch in patches/."
done
write_maintainers >"$STATE/new/MAINTAINERS"

# Ctrl-C waits for the rest.  After anything worse, "make save" finishes the job.
trap '' INT TERM HUP
{ patch_sums "$TOP/patches"; patch_sums "$STATE/new"; } >"$STATE/saving"
for path in "${changed[@]}"; do
	if [ -n "$(blob_in HEAD "$path")" ]; then
		put "$TREE/$path" "$TOP/$path"
	else
		rm -f "$TOP/$path"
	fi
done
for patch in "$STATE"/new/*.patch; do
	cmp -s "$patch" "$TOP/patches/${patch##*/}" || put "$patch" "$TOP/patches/${patch##*/}"
done
for patch in "$TOP"/patches/*.patch; do
	[ -e "$STATE/new/${patch##*/}" ] || rm "$patch"
done
put "$STATE/new/MAINTAINERS" "$TOP/MAINTAINERS"

linux_git update-ref refs/tags/base "$base"
linux_git update-ref refs/tags/built HEAD
patches_key >"$STATE/patches"
rm -f "$STATE"/{inputs,saving}
say "==> Saved $number patches and ${#changed[@]} changed files"
