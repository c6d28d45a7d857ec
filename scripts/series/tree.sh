#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bring this base's tree up to date: the imported Linux, then one commit per patch.
#
# The commits are made in a private index, and one checkout moves the files, so
# git rewrites only those that changed and Kbuild recompiles only what they
# affect.
. "$(dirname "$0")/lib.sh"

SEE='See "When a patch does not apply" in Documentation/building.rst.'

check_owners() {
	local listed newest odd

	listed=$(added_by "${patches[@]}" | LC_ALL=C sort)
	odd=$(uniq -d <<<"$listed")
	[ -z "$odd" ] || die "more than one patch adds: $odd"
	mapfile -t newest < <(newest_series)
	odd=$(LC_ALL=C comm -13 <(added_by "${newest[@]}" | LC_ALL=C sort) <(our_files))
	[ -z "$odd" ] || die "no patch adds: $odd" \
		"Put an \"Adds: PATH\" line under the \"---\" of one in patches/TOPIC/."
	odd=$(LC_ALL=C comm -23 <(echo "$listed") <(our_files))
	[ -z "$odd" ] || die "a patch adds a file that is not here: $odd" \
		"Restore it, or remove its \"Adds:\" line in patches/."
	added_by "${patches[@]}" | load import
	odd=$(small_git ls-files)
	[ -z "$odd" ] || die "Linux $(version_of import) already has: $odd" \
		"Rename our file, or change Linux's through a diff."
}

refuse_misfit() {
	local remedy="Undo the edit, make it in build/linux-$NEWEST, and run \"make save\"."

	[[ $1 != backports/* ]] ||
		remedy="Make the same edit in $NAME, and run \"make save BACKPORT=1\"."
	die "patches/$1 no longer fits a file of ours that it changes" "$remedy" "$SEE"
}

# For a diff on standard input, the file and the function of each hunk.
places() {
	awk '/^diff --git / { file = $4 } sub(/^@@ [^@]* @@/, "") { print file $0 }' | sort -u
}

# apply_loosely PATCH OPTION...: a stable release often changes a line near one of our hunks.  One
# line of context could fit anywhere, so each hunk must also stay in its function.
apply_loosely() {
	local before

	before=$(small_git write-tree) && apply "$@" -C1 2>/dev/null &&
		[ -z "$(linux_git diff-tree -p "$before" "$(small_git write-tree)" | places |
			comm -23 - <(places <"$PATCHES/$1"))" ]
}

# Returns 1 if this Linux has the patch already.
apply_patch() {
	local errors ours

	mapfile -t ours < <(printf '%s' "${versions[$1]:-}")
	if ! errors=$(apply "$1" "${ours[@]/#*$'\t'/--exclude=}" 2>&1); then
		if [ -z "${versions[$1]:-}" ] && apply "$1" -R --check 2>/dev/null; then
			say "==> Linux $(version_of import) already has patches/$1"
			return 1
		fi
		if ! apply_loosely "$1" "${ours[@]/#*$'\t'/--exclude=}"; then
			say "$errors"
			die "patches/$1 does not apply to Linux $(version_of import)" \
				"Set LINUX= to a $BASE.y that it fits, or change the patch." "$SEE"
		fi
		say "==> Linux $(version_of import) differs near a hunk of patches/$1"
	fi
	[ -z "${versions[$1]:-}" ] || small_git update-index --index-info <<<"${versions[$1]}" || exit
}

# For git fast-import: the head of the commit of a patch, or of a cover letter.
describe_commit() {
	local author="$PROJECT <$PROJECT_EMAIL>" header

	if [[ $1 = */cover-letter ]]; then
		cat "$PATCHES/$1"
	else
		header=$(linux_git mailinfo -b "$STATE/body" /dev/null <"$PATCHES/$1")
		author=$(sed -n '/^Author: /{s///; N; s/\nEmail: \(.*\)/ <\1>/p}' <<<"$header" |
			grep . || echo "$author")
		sed -n 's/^Subject: \(.*\)/\1\n/p' <<<"$header"
		cat "$STATE/body"
	fi >"$STATE/message"
	printf '%s\n' 'commit refs/bpf-pmu/next' "author $author $DATE" \
		"committer $PROJECT <$PROJECT_EMAIL> $DATE" "data <<$key" \
		"$(linux_git stripspace <"$STATE/message")" "$key"
}

# For git fast-import: the series as refs/bpf-pmu/next, and the stock kernel.
describe_series() {
	local patch before after

	if is_backport && [ -e "$PATCHES/$BACKPORT_DIFF" ]; then
		apply "$BACKPORT_DIFF" || refuse_misfit "$BACKPORT_DIFF"
	fi
	unwind "${patches[@]}" || refuse_misfit "$misfit"

	changed_by "${patches[@]}" | load import
	before=$(small_git write-tree)
	printf 'reset refs/bpf-pmu/%s\nfrom refs/tags/import\n' next stock
	for patch in "${patches[@]}"; do
		[[ $patch = */cover-letter ]] || apply_patch "$patch" || continue
		describe_commit "$patch"
		after=$(small_git write-tree)
		linux_git diff-tree -r "$before" "$after" |
			sed -E 's/^[^\t]* D\t/D /; s/^:\S+ (\S+) \S+ (\S+) .\t/M \1 \2 /'
		before=$after
		[[ $patch != backports/*/bpf-Restore-* ]] ||
			printf '%s\n' 'reset refs/bpf-pmu/stock' 'from refs/bpf-pmu/next'
	done
}

lock_build
mapfile -t patches < <(series)
read_twins
"$TOP/scripts/series/import.sh"
refuse_during_rebase
undo_checkout

key=$({
	ref import
	patch_sums
	find "$PATCHES" -name '*.patch' -printf '%P\n' | sort
	our_files | sums "$TOP"
	our_files | (cd "$TOP" && xargs -r -d '\n' stat -c '%n %A')
} | digest)
# While this side is unchanged, work in the tree is built as it stands.
! is_stamped "$STATE/inputs" "$key" || exit 0

if tree_has_unsaved_work; then
	die "the series has changed both here and in $NAME" \
		"To keep the work in $NAME, commit it there on the branch \"series\"," \
		"and run \"make save\"." \
		"To drop it, run \"git -C $NAME checkout -f -B series built\"."
fi

check_lists
check_owners
load_our_files
copy=$(small_git write-tree)
describe_series >"$STATE/commits"
linux_git fast-import --quiet --force <"$STATE/commits"
tip=$(ref refs/bpf-pmu/next)

say "==> Applying $(series | grep -c 'patch$') patches to Linux $(version_of import)"
rm -f "$STATE/inputs"
echo "$tip" >"$STATE/checking-out"
if ! linux_git checkout -q --no-overwrite-ignore -B series "$tip"; then
	undo_checkout
	die "git could not bring $NAME up to date, for the reason above" \
		"If it names files of yours, move them away."
fi
printf 'update refs/tags/%s %s\n' base import stock refs/bpf-pmu/stock copy "$copy" built "$tip" |
	linux_git update-ref --stdin
patch_sums >"$STATE/patches"
rm "$STATE/checking-out"
echo "$key" >"$STATE/inputs"
