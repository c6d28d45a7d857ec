#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the series, ready to mail or to "git am", to build/series/.
. "$(dirname "$0")/lib.sh"

out=$BUILD/series
options=(--no-signoff)
case ${SIGNOFF:-0} in
0) ;;
1)
	# The sender's own statement, so never an identity that git has guessed.
	if ! GIT_COMMITTER_NAME=$(git -C "$TOP" config user.name) ||
	   ! GIT_COMMITTER_EMAIL=$(git -C "$TOP" config user.email); then
		die "SIGNOFF=1 needs your name" "Set user.name and user.email with \"git config\"."
	fi
	export GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
	options=(--signoff)
	;;
*) die "SIGNOFF=$SIGNOFF is neither 0 nor 1" ;;
esac

lock_build
"$TOP/scripts/series/tree.sh"
! tree_has_unsaved_work ||
	die "build/linux has work that is not saved" "Commit it there and run \"make save\"."
refuse_new_files

version=$(version_of base)
rm -rf "$out"
GIT_COMMITTER_NAME=${GIT_COMMITTER_NAME:-bpf-pmu developers} \
GIT_COMMITTER_EMAIL=${GIT_COMMITTER_EMAIL:-bpf-pmu@example.invalid} \
	linux_git format-patch -q -o "$out" --cover-letter --no-base --no-signature \
	--zero-commit --subject-prefix="PATCH ${version%.*}.y" "${options[@]}" base

# The letter is no patch, so it is named such that "git am *.patch" passes it by.
awk -v text="$TOP/patches/cover-letter" -v version="$version" '
	BEGIN { getline subject <text; getline <text }
	/\*\*\* BLURB HERE \*\*\*/ {
		while ((getline line <text) > 0)
			print line
		print "\nThe series applies to v" version "."
		next
	}
	{ sub(/\*\*\* SUBJECT HERE \*\*\*/, subject); print }
' "$out/0000-cover-letter.patch" >"$out/0000-cover-letter.txt"
rm "$out/0000-cover-letter.patch"

say "==> Wrote $(linux_git rev-list --count base..HEAD) patches for Linux $version to build/series/"
