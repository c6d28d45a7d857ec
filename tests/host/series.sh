#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make series": the patches as their readers get them.
. "$(dirname "$0")/../lib/suite.sh"

"$TOP/scripts/series/mail.sh"

# apply DIRECTORY PATCH...: to a pristine Linux, and go there.
apply() {
	git clone -q --shared --no-checkout "$TREE" "$WORK/$1"
	cd "$WORK/$1"
	# git am checks out the files that it needs.
	git reset -q base
	git -c user.name=test -c user.email=test@example.invalid am "${@:2}"
}

test_git_am_gives_the_tested_tree() {
	apply linux "$BUILD"/series/*.patch
	same "$(git rev-parse 'HEAD^{tree}')" "$(linux_git rev-parse 'HEAD^{tree}')"
}

test_the_holds_can_be_left_off() {
	local patches

	mapfile -t patches < <(printf '%s\n' "$BUILD"/series/*.patch | grep -Ev 'hold|AT_PROBE')
	apply without "${patches[@]}"
	expect 1 git grep -lE 'perf_hold|BPF_F_BRANCH_AT_PROBE\)' HEAD -- \
		arch/x86 include/linux kernel samples/bpf tools/bpf tools/testing/selftests/bpf_pmu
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
	# elfutils' type names are not ours to choose.
	ignored=()
	! grep -qE '^\+#include <(elfutils/|gelf|libelf)' "$patch" || ignored=(--ignore CAMELCASE)
	check "checkpatch ${patch##*/}" checkpatch --no-signoff "${ignored[@]}" "$patch"
done
