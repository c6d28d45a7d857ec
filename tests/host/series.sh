#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make series": the patches as their readers get them, for each base of this run.
. "$(dirname "$0")/../lib/topics.sh"

mapfile -t topics <"$TOP/patches/topics"
declare -A checked

# Pristine Linux, as far as the mail names its files.  With the rest, git am is ten times as slow.
clone() {
	local paths

	plain_git init -q "$WORK/linux-$BASE"
	cd "$WORK/linux-$BASE"
	echo "$TREE/.git/objects" >.git/objects/info/alternates
	mapfile -t paths < <(grep -rh '^diff --git ' "$MAIL" | sed 's|.* b/||' | sort -u)
	linux_git ls-tree base -- "${paths[@]}" | plain_git update-index --index-info
	plain_git -c user.name=test -c user.email=test@example.invalid commit -qm Linux
	plain_git tag base
}

# apply PATCH...: to pristine Linux.
apply() {
	rm -rf .git/rebase-apply
	plain_git checkout -qf --detach base
	am "$@"
}

subject_of() {
	plain_git mailinfo /dev/null /dev/null <"$1" | sed -n 's/^Subject: //p'
}

test_git_am_gives_the_tested_tree() {
	apply "$MAIL"/*.patch
	same "$(plain_git diff-tree -r base HEAD)" "$(linux_git diff-tree -r base HEAD)"
}

test_the_holds_can_be_left_off() {
	local files holds patch patches=()

	holds=$(sed -sn '2s/^Subject: //p' "$TOP"/patches/holds/*.patch)
	for patch in "$MAIL"/*.patch; do
		grep -qxF -- "$(subject_of "$patch")" <<<"$holds" || patches+=("$patch")
	done
	apply "${patches[@]}"
	mapfile -t files < <(plain_git diff --name-only base HEAD -- '*.[chS]' '*.inc' '*Makefile*')
	expect 1 plain_git grep -E '(perf|bpf)_hold|PERF_HOLD' HEAD -- "${files[@]}"
	# A program may use the flag if it is there.
	same "$(plain_git grep -lE 'BPF_F_BRANCH_AT_PROBE *[),;|]' HEAD -- "${files[@]}" |
		grep -vxFf <(plain_git grep -l '^#if.*BPF_F_BRANCH_AT_PROBE' HEAD -- "${files[@]}"))" ""
	lacks "$(cat "$TOP"/patches/*/cover-letter)" '^Depends:.* holds( |$)'
}

test_the_inlined_lookup_can_be_left_off() {
	local patch patches=()

	for patch in "$MAIL"/*.patch; do
		[[ $(subject_of "$patch") = *"slot lookup"* ]] || patches+=("$patch")
	done
	same $((${#patches[@]} + 2)) "$(printf '%s\n' "$MAIL"/*.patch | wc -l)"
	apply "${patches[@]}"
}

test_each_cover_letter_is_filled_in() {
	local letter

	for letter in "$MAIL"/0000-cover-letter.txt "$MAIL"/*/0000-*; do
		lacks "$(<"$letter")" '\*\*\*|^(Topic|Depends|Prefix): '
		has "$(<"$letter")" "^The series applies to v$BASE\\.[0-9]+[.,]"
	done
}

test_nobody_has_signed() {
	expect 1 grep -rE '^[A-Z][a-z-]+-by: ' "$MAIL"
}

test_nothing_tests_the_version_of_linux() {
	expect 1 grep -rE '^\+.*\b(LINUX_VERSION_CODE|KERNEL_VERSION)\b' "$MAIL"
}

can_be_mailed() {
	local patch patches=("$MAIL/$1"/*.patch) lines

	((${#patches[@]} >= 1 && ${#patches[@]} <= 15)) || die "it has ${#patches[@]} patches"
	for patch in "${patches[@]}"; do
		lines=$(plain_git apply --numstat "$patch" | awk '{ n += $1 + $2 } END { print n }')
		((lines <= 1500)) || die "${patch##*/} changes $lines lines"
	done
	apply_topic "$1"
}

# checkpatch is slow, so "make test" passes over a patch that is the other base's but for context.
check_style() {
	local patch ignored key

	for patch; do
		[[ "checkpatch ${patch#"$MAIL"/}" =~ ${TESTS:-} ]] || continue
		key=$(sed -E '1,/^$/d; /^---$/,/^diff --git /d' "$patch" |
			sed -E '/^diff --git /,${/^[-+]/!d}' | digest)
		[ -z "${checked[$key]:-}" ] || full || continue
		checked[$key]=1
		# The tree has no history in which to find what a Fixes: tag names.
		ignored=UNKNOWN_COMMIT_ID
		# The names of ELF's and elfutils' types, and C's _Pragma, are not ours to choose.
		! grep -qE '^\+(#include <(elfutils/|gelf|libelf)|.*\b(Dwfl_|Elf64_|_Pragma))' \
			"$patch" ||
			ignored+=,CAMELCASE
		check "checkpatch ${patch#"$MAIL"/}" checkpatch --no-signoff --ignore $ignored "$patch"
	done
}

for base in $(printf '%s\n' "$SUITE_BASE" "$DEBUG_BASE" | sort -urV); do
	set_base "$base"
	write_mail
	clone
	check_all | sed "s/^\(not \)\?ok - /&$base: /"
	if [ "$base" = "$NEWEST" ]; then
		for topic in "${topics[@]}"; do
			check "the topic $topic can be mailed" can_be_mailed "$topic"
		done
		check_style "$MAIL"/*/*.patch
	else
		check_style "$MAIL"/*.patch
	fi
done
