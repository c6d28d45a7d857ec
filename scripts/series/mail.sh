#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the series, ready to mail or to "git am", to build/series/.  Of the newest base, also
# write each topic, as it is on top of just the topics that it depends on.
. "$(dirname "$0")/lib.sh"

out=$BUILD/series
scratch=$STATE/mail
sender=$PROJECT email=$PROJECT_EMAIL signoff=--no-signoff
case ${SIGNOFF:-0} in
0) ;;
1)
	# The sender's own statement, so never an identity that git has guessed.
	if ! sender=$(git -C "$TOP" config user.name) ||
	   ! email=$(git -C "$TOP" config user.email); then
		die "SIGNOFF=1 needs your name" "Set user.name and user.email with \"git config\"."
	fi
	signoff=--signoff
	;;
*) die "SIGNOFF=$SIGNOFF is neither 0 nor 1" ;;
esac

# A repository with the tree's objects, none of its settings, and only the files that we change.
mail_git() {
	GIT_COMMITTER_NAME=$sender GIT_COMMITTER_EMAIL=$email plain_git -C "$scratch" "$@"
}

make_scratch() {
	rm -rf "$scratch"
	plain_git init -q "$scratch"
	echo "$TREE/.git/objects" >"$scratch/.git/objects/info/alternates"
	{ echo .gitattributes; linux_git log --format= --name-only --no-renames base..; } | load base
	pristine=$(as_project linux_git commit-tree -m Linux "$(small_git write-tree)")
}

# pick FROM TO: the tree's commits between the two, without any cover letter.  Those change no
# path, and newer versions of git would otherwise write them too.
pick() {
	mail_git format-patch --stdout -k --full-index --no-renames "$1..$2" -- . |
		mail_git am -q -3 -k
}

# write DIRECTORY SINCE LETTER PREFIX FOOTING
write() {
	mail_git format-patch -q -o "$1" --cover-letter --no-signature --zero-commit \
		--subject-prefix="$4" "$signoff" "$2"

	# The letter is no patch, so it is named such that "git am *.patch" passes it by.
	TEXT=$(sed -E '/^(Topic|Depends|Prefix): /d' "$3") FOOTING=$5 awk '
		BEGIN { text = ENVIRON["TEXT"]; end = index(text, "\n") }
		/\*\*\* BLURB HERE \*\*\*/ {
			print substr(text, end + 2) "\n\n" ENVIRON["FOOTING"]
			next
		}
		sub(/\*\*\* SUBJECT HERE \*\*\*/, "") { $0 = $0 substr(text, 1, end - 1) }
		{ print }
	' "$1/0000-cover-letter.patch" >"$1/0000-cover-letter.txt"
	rm "$1/0000-cover-letter.patch"
}

# All that a topic stands on, in no order.
below() {
	local other

	for other in $(field Depends "$1/cover-letter"); do
		grep -qxF "$other" <(list topics | sed "/^$1\$/,\$d") ||
			die "\"$1\" depends on \"$other\", which is no topic before it" \
				"Correct the \"Depends:\" line of patches/$1/cover-letter."
		echo "$other"
		below "$other"
	done
}

# write_topic TOPIC ITS-LETTER'S-COMMIT ITS-LAST-COMMIT
write_topic() {
	local footing="The series applies to v$version." all needed other since prefix

	all=$(below "$1")
	mapfile -t needed < <(list topics | grep -xF "$all")
	[ ${#needed[@]} = 0 ] || footing="${footing%.}, on top of these series, in this order:"$'\n'
	mail_git checkout -q --detach "$pristine"
	for other in "${needed[@]}"; do
		footing+=$'\n'"  $other: \"$(head -n 1 "$PATCHES/$other/cover-letter")\""
		mail_git am -q "$out/$other"/*.patch ||
			die "\"$1\" needs \"$other\", which does not apply after the topics before it" \
				"Keep their changes apart, or make \"$other\" depend on them."
	done
	since=$(mail_git rev-parse HEAD)
	[ "$(ref "$2")" != "$(ref "$3")" ] || die "the topic \"$1\" has no patches" "Drop its letter."
	pick "$2" "$3" ||
		die "the topic \"$1\" does not apply on top of just: ${needed[*]:-Linux}" \
			"Change the patch above, or the \"Depends:\" line of patches/$1/cover-letter."
	prefix=$(field Prefix "$1/cover-letter")
	write "$out/$1" "$since" "$PATCHES/$1/cover-letter" "${prefix:-PATCH}" "$footing"
}

lock_build
"$TOP/scripts/series/tree.sh"
! tree_has_unsaved_work ||
	die "$NAME has work that is not saved" "Commit it there and run \"make save\"."
refuse_new_files

version=$(version_of base)
prefix=PATCH
! is_backport || prefix+=" $BASE.y"
rm -rf "$out"
make_scratch
mail_git checkout -q --detach "$pristine"
pick "$(ref base)" "$(ref HEAD)"
write "$out" "$pristine" "$PATCHES/cover-letter" "$prefix" "The series applies to v$version."
say "==> Wrote $(mail_git rev-list --count "$pristine..") patches for Linux $version to build/series/"

if ! is_backport; then
	mapfile -t topics < <(list topics)
	mapfile -t letters < <(linux_git rev-list --reverse --grep='^Topic: ' base..)
	[ ${#letters[@]} = ${#topics[@]} ] ||
		die "the \"Topic:\" lines do not match patches/topics" \
			"Give each cover letter one, and no patch."
	ends=("${letters[@]/%/^}" "$(ref HEAD)")
	for i in "${!topics[@]}"; do
		write_topic "${topics[i]}" "${letters[i]}" "${ends[i + 1]}"
	done
	say "==> Wrote the topics to build/series/TOPIC/: ${topics[*]}"
fi
rm -rf "$scratch"
