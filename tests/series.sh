#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make series": the patches as their readers get them.
. "$(dirname "$0")/lib.sh"

"$TOP/scripts/series.sh"

test_git_am_gives_the_tested_tree() {
	git clone -q --shared --no-checkout "$TREE" "$WORK/linux"
	cd "$WORK/linux"
	# git am checks out the files that it needs.
	git reset -q base
	git -c user.name=test -c user.email=test@example.invalid am "$BUILD"/series/*.patch
	same "$(git rev-parse 'HEAD^{tree}')" "$(linux_git rev-parse 'HEAD^{tree}')"
}

test_cover_letter_is_filled_in() {
	local letter

	letter=$(<"$BUILD/series/0000-cover-letter.txt")
	lacks "$letter" '\*\*\*'
	has "$letter" '^The series applies to v6\.12\.[0-9]+\.$'
}

test_nobody_has_signed() {
	lacks "$(cat "$BUILD"/series/*)" '^[A-Z][a-z-]+-by: '
}

check_all
for patch in "$BUILD"/series/*.patch; do
	check "checkpatch ${patch##*/}" checkpatch --no-signoff "$patch"
done
