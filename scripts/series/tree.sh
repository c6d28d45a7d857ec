#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bring build/linux up to date: the imported Linux, then one commit per patch.
#
# The commits are made in a private index, and one checkout moves the files, so
# git rewrites only those that changed and Kbuild recompiles only what they
# affect.
. "$(dirname "$0")/lib.sh"

patches=("$TOP"/patches/*.patch)
declare -A first_version	# of each of our files, as "mode,blob"

added_by() {
	sed -n '/^---$/,/^diff --git /s/^Adds: //p' "$1"
}

check_owners() {
	local patch listed odd

	listed=$(for patch in "${patches[@]}"; do added_by "$patch"; done |
		LC_ALL=C sort)
	odd=$(uniq -d <<<"$listed")
	[ -z "$odd" ] || die "more than one patch adds: $odd"
	odd=$(LC_ALL=C comm -13 <(echo "$listed") <(our_files))
	[ -z "$odd" ] || die "no patch adds: $odd" \
		"Put an \"Adds: PATH\" line under the \"---\" of one in patches/."
	odd=$(LC_ALL=C comm -23 <(echo "$listed") <(our_files))
	[ -z "$odd" ] || die "a patch adds a file that is not here: $odd" \
		"Restore it, or remove its \"Adds:\" line in patches/."
	odd=$(our_files | xargs -r -d '\n' git -C "$TREE" ls-tree --name-only import --)
	[ -z "$odd" ] || die "Linux $(version_of import) already has: $odd" \
		"Rename our file, or change Linux's through a diff."
}

# Our files stand as the last patch leaves them.  Undo later patches' hunks to
# find what each was when its own patch added it.
find_first_versions() {
	local i path mode blob only_ours

	linux_git read-tree --empty
	our_files | git -C "$TOP" --git-dir="$TREE/.git" --work-tree=. \
		update-index --add --stdin
	mapfile -t only_ours < <(our_files | sed 's/^/--include=/')

	for ((i = ${#patches[@]} - 1; i >= 0; i--)); do
		linux_git apply --cached --allow-empty -R --whitespace=nowarn \
			--include=/ "${only_ours[@]}" "${patches[i]}" ||
			die "${patches[i]#"$TOP"/} no longer fits a file of ours that it changes" \
				"Undo the edit, make it in build/linux, and run \"make save\"."
		while read -r mode blob _ path; do
			first_version[$path]=$mode,$blob
		done < <(added_by "${patches[i]}" |
			xargs -r -d '\n' git -C "$TREE" ls-files -s --)
	done
}

# Returns 1 if this Linux has the patch already.
apply_patch() {
	local apply=(linux_git apply --cached --allow-empty --whitespace=nowarn)
	local path errors

	if ! errors=$("${apply[@]}" "$1" 2>&1); then
		if [ -z "$(added_by "$1")" ] && "${apply[@]}" -R --check "$1" 2>/dev/null; then
			say "==> Linux $(version_of import) already has ${1#"$TOP"/}"
			return 1
		fi
		say "$errors"
		die "${1#"$TOP"/} does not apply to Linux $(version_of import)" \
			"Set LINUX= to a 6.12.y that it fits, or move the series:" \
			"see \"Moving to a newer Linux\" in Documentation/building.rst."
	fi
	for path in $(added_by "$1"); do
		printf '%s\t%s\n' "${first_version[$path]/,/ }" "$path"
	done | linux_git update-index --add --index-info || exit
}

commit_patch() {
	local header author email tree

	header=$(git mailinfo "$STATE/message" /dev/null <"$1")
	author=$(sed -n 's/^Author: //p' <<<"$header")
	email=$(sed -n 's/^Email: //p' <<<"$header")
	tree=$(linux_git write-tree)
	{
		sed -n 's/^Subject: \(.*\)/\1\n/p' <<<"$header"
		cat "$STATE/message"
	} | git stripspace | commit_tree -p "$2" "$tree"
}

# Prints the tip, and the commit of the stock kernel.
make_commits() {
	local patch tip stock

	export GIT_INDEX_FILE=$STATE/series-index
	rm -f "$GIT_INDEX_FILE.lock"
	find_first_versions

	tip=$(ref import) stock=$tip
	linux_git read-tree import
	for patch in "${patches[@]}"; do
		apply_patch "$patch" || continue
		tip=$(commit_patch "$patch" "$tip")
		[[ $patch != */0001-bpf-Restore-* ]] || stock=$tip
	done
	echo "$tip $stock"
}

lock_build
"$TOP/scripts/series/import.sh"
refuse_during_rebase
undo_checkout

key=$({
	ref import
	patches_key
	our_files | (cd "$TOP" && xargs -r -d '\n' git hash-object --no-filters --)
	our_files | (cd "$TOP" && xargs -r -d '\n' stat -c '%n %A')
} | digest)
# While this side is unchanged, work in build/linux is built as it stands.
! is_stamped "$STATE/inputs" "$key" || exit 0

if tree_has_unsaved_work; then
	die "the series has changed both here and in build/linux" \
		"To keep the work in build/linux, commit it there on the branch \"series\"," \
		"and run \"make save\"." \
		"To drop it, run \"git -C build/linux checkout -f -B series built\"."
fi

check_owners
commits=$(make_commits)
read -r tip stock <<<"$commits"

say "==> Applying ${#patches[@]} patches to Linux $(version_of import)"
rm -f "$STATE/inputs"
echo "$tip" >"$STATE/checking-out"
if ! linux_git checkout -q --no-overwrite-ignore -B series "$tip"; then
	undo_checkout
	die "git could not bring build/linux up to date, for the reason above" \
		"If it names files of yours, move them away."
fi
linux_git update-ref refs/tags/base import
linux_git update-ref refs/tags/stock "$stock"
linux_git update-ref refs/tags/built "$tip"
patches_key >"$STATE/patches"
rm "$STATE/checking-out"
echo "$key" >"$STATE/inputs"
