#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the commits of a tree back to patches/ and to our files.  Without BASE, of each tree
# that has work.  All is made in $new first, so that a refusal changes nothing.
. "$(dirname "$0")/lib.sh"

new=$STATE/new
declare -A notes file_of	# by subject: what is under its "---", and its file in the newest base
changed=()			# our files that are to be written

refuse() {
	die "$1; nothing was saved" "${@:2}"
}

# A diff that no configuration changes, and that does not churn with its blobs.
plain_diff() {
	linux_git diff-tree -p --no-commit-id --no-renames "$@" | sed '/^index /d'
}

# The files that commit $2 has and commit $1 has not.
added_between() {
	linux_git diff-tree -r --name-only --no-renames --diff-filter=A "$1" "$2"
}

subject_of() {
	field Subject "$1" | sed -n 1p
}

# The files of patches/, or of the directory $1, that a save of this base replaces.
own_files() (
	cd "${1:-$PATCHES}"
	if is_backport; then
		printf '%s\n' backports/"$OLDER"/*.{patch,diff}
	else
		printf '%s\n' ./*/{*.patch,cover-lette[r]}
	fi | sed 's|^\./||'
)

# Has each of those files one of the sums that $1 lists?
all_known() {
	[ -e "$1" ] && ! grep -qvxFf "$1" <(own_files | sums "$PATCHES")
}

# index_tree ARRAY TREE: set ARRAY[PATH] to "mode blob" for each of $paths that the tree has.
index_tree() {
	local mode blob path

	while read -r mode _ blob path; do
		printf -v "$1[\$path]" '%s %s' "$mode" "$blob"
	done < <(linux_git ls-tree "$2" -- "${paths[@]:-.git}")
}

# The one copy of a file, with the edit that the backport's version of it has had.
merge_edit() {
	local mode=${copy[$1]% *} tree

	[ "${now[$1]% *}" = "${was[$1]% *}" ] || mode=${now[$1]% *}
	for tree in copy built HEAD; do
		linux_git cat-file blob "$tree:$1" >"$STATE/merge.$tree"
	done
	linux_git merge-file -q "$STATE"/merge.{copy,built,HEAD} ||
		refuse "the edit to $1 is in or beside lines that differ on $NEWEST" \
			"If $NEWEST needs it too, make it here as well.  Then run \"make save BACKPORT=1\"."
	echo "$mode $(linux_git hash-object -w --no-filters "$STATE/merge.copy")"
}

# Sets "ours" to the files that the series takes from this repository, "changed" to those that
# are to change here, and "next_copy" to the tree that the tag "copy" is to be.
find_changed_files() {
	local -A was now here copy
	local path paths wanted standing updates=()

	load_our_files
	standing=$(small_git write-tree)
	next_copy=$(linux_git rev-parse -q --verify refs/tags/copy) && [ "$only" = 0 ] ||
		next_copy=$standing
	mapfile -t paths < <({ added_between "$base" HEAD; added_between "$old_base" built; } | sort -u)
	index_tree was built
	index_tree now HEAD
	index_tree here "$standing"
	index_tree copy "$next_copy"

	ours=
	for path in "${paths[@]}"; do
		# A file that the newest base has got from Linux is ours no longer.
		linux_git cat-file -e "$base:$path" 2>/dev/null && now[$path]=
		wanted=${now[$path]:-}
		if ! is_backport; then
			[[ " ${SHARED[*]} " = *" ${path%%/*} "* && ! $path =~ ^Documentation/[^/]*$ ]] ||
				refuse "the series adds $path, for which this repository has no place" \
					"New files go in ${SHARED[*]}; pages in a subdirectory."
			copy[$path]=${was[$path]:-}
		elif [[ -z $wanted || -z ${copy[$path]:-} ]]; then
			[[ -z $wanted || -n ${was[$path]:-} ]] || say "==> Only $OLDER gets $path"
			continue
		elif [[ $only = 1 || $wanted = "${was[$path]:-$wanted}" ]]; then
			wanted=${copy[$path]}
		elif [[ $wanted != "${here[$path]:-}" && ${was[$path]} != "${copy[$path]}" ]]; then
			wanted=$(merge_edit "$path")
		fi
		[ -z "$wanted" ] || ours+=$path$'\n'
		[ "$wanted" != "${copy[$path]}" ] || continue
		updates+=("${wanted:-0 ${base//?/0}}"$'\t'"$path")
		[ "$wanted" != "${here[$path]:-}" ] || continue
		[ "${here[$path]:-}" = "${copy[$path]}" ] ||
			refuse "$path has changed both here and in $NAME" \
				"Make the two the same, or undo one change."
		changed+=("$path")
	done

	small_git read-tree "$next_copy"
	[ ${#updates[@]} = 0 ] || printf '%s\n' "${updates[@]}" | small_git update-index --index-info
	next_copy=$(small_git write-tree)
}

# write_patch COMMIT SUBJECT [PATHS-TO-LEAVE-OUT]
write_patch() {
	local omitted adds diff

	! grep -qE '^(---([[:space:]]|$)|diff -|Index: )' <<<"$(linux_git log -1 --format=%b "$1")" ||
		refuse "a line in the message of \"$2\" would end it early" \
			"Reword each line that starts with \"---\", \"diff -\" or \"Index: \"."

	linux_git log -1 --format='From: %an <%ae>%nSubject: %s%n%n%b---' "$1"
	[ -z "${notes[$2]:-}" ] || printf '%s\n' "${notes[$2]}"
	mapfile -t omitted < <(printf '%s' "${3:-}")
	mapfile -t adds < <(added_between "$1^" "$1" | grep -xF "$ours" | grep -vxF "${3:-}")
	[ ${#adds[@]} = 0 ] || printf 'Adds: %s\n' "${adds[@]}"
	diff=$(plain_diff "$1" -- . "${adds[@]/#/:!}" "${omitted[@]/#/:!}")
	! grep -q '^Binary files ' <<<"$diff" ||
		refuse "\"$2\" changes a binary file" "Leave that file out."
	[ -z "$diff" ] || printf '\n%s\n' "$diff"
}

# start_topic COMMIT TOPIC
start_topic() {
	local other

	[[ $2 =~ ^[a-z0-9][a-z0-9-]*$ && ! $2 =~ ^(backports|cover-letter|topics)$ && ! -e $new/$2 ]] ||
		refuse "a topic cannot be called \"$2\"" \
			"Give it a name of its own, of small letters, digits and \"-\"."
	[ -z "$(plain_diff "$1")" ] ||
		refuse "the cover letter of \"$2\" changes files" "Move the changes into a patch."
	mkdir "$new/$2"
	linux_git log -1 --format=%B "$1" | linux_git stripspace >"$new/$2/cover-letter"
	for other in $(field Depends "$new/$2/cover-letter"); do
		grep -qsxF "$other" "$new/topics" ||
			refuse "\"$2\" depends on \"$other\", which is no topic before it" \
				"Correct the \"Depends:\" line of its cover letter."
	done
	echo "$2" >>"$new/topics"
}

write_topics() {
	local commit slug subject name topic='' number

	while read -r commit slug subject; do
		name=$(linux_git log -1 --format=%b "$commit" | sed -n 's/^Topic: //p')
		if [ -n "$name" ]; then
			start_topic "$commit" "$name"
			topic=$name number=0
			continue
		fi
		[ -n "$topic" ] || refuse "\"$subject\" is in no topic" \
			"Move it after a cover letter: an empty commit with a line \"Topic: NAME\"."
		printf -v name '%s/%04d-%.52s.patch' "$topic" $((++number)) "$slug"
		write_patch "$commit" "$subject" >"$new/$name"
		file_of[$subject]=$name
	done <<<"$commits"

	{
		echo "The entry that the series adds to Linux's MAINTAINERS file."
		echo "\"make save\" writes this copy."
		echo
		plain_diff "$base" HEAD -- MAINTAINERS | sed -n '/^+++/d; s/^+\(.\)/\1/p'
	} >"$new/MAINTAINERS"
}

# The subject that a patch of the last save has now.  git knows it by its diff.
renamed() {
	local old

	old=$(linux_git log --format='%H %s' "$old_base..built" | awk -v s="$1" 'substr($0, 42) == s { print $1 }')
	linux_git -c core.abbrev=40 range-diff -s --no-notes "$old_base..built" "$base..HEAD" |
		awk -v old="$old" '$2 == old && $3 != "<" { print $5 }' | while read -r commit; do
		linux_git log -1 --format=%s "$commit"
	done
}

# The backport names patches of the newest base.  It keeps one that has gone, as the older
# Linux may still need it, unless that had files of ours: those have gone too, or moved.
follow_in_backport() {
	local patch other subject own

	list "$BACKPORT_LIST" | while read -r patch other; do
		own=
		[[ $patch != backports/* ]] || own=$patch patch=$other
		if [ -f "$PATCHES/$patch" ]; then
			subject=$(subject_of "$patch")
			[ -n "${file_of[$subject]:-}" ] || subject=$(renamed "$subject")
			other=$patch patch=${file_of[${subject:-.}]:-}
		fi
		if [ -n "$own$patch" ]; then
			echo "$own${own:+${patch:+ }}$patch"
		elif grep -qxF "$(added_between "$old_base" built)" <(added_by "$other"; changed_by "$other"); then
			say "==> $OLDER loses patches/$other too"
		else
			own=backports/$OLDER/${other#*/????-}
			cp "$PATCHES/$other" "$new/$own"
			say "==> $OLDER keeps patches/$own; if it should not, remove that and its line"
			echo "$own"
		fi
	done >"$new/$BACKPORT_LIST"
}

# gives FROM TO PATCH OPTION...: does it turn the one commit's $compared into the other's?
gives() {
	local wanted

	load "$2" <<<"$compared"
	wanted=$(small_git ls-files -s)
	load "$1" <<<"$compared"
	apply "${@:3}" 2>/dev/null && [ "$(small_git ls-files -s)" = "$wanted" ]
}

# Prints those of our files to which the twin $2 does what the commit $1 does.  Fails if it
# adds or changes one that the commit leaves alone.
shared_with() {
	local compared

	! added_by "$2" | grep -vxF "$(added_between "$1^" "$1")" >/dev/null || return 1
	added_by "$2"
	for compared in $(changed_by "$2" | grep -xF "$ours"); do
		[ -n "$(linux_git diff-tree -r --diff-filter=M "$1" -- "$compared")" ] || return 1
		! gives "$1" "$1^" "$2" -R -C1 --include="$compared" || echo "$compared"
	done
}

# is_twin COMMIT WHAT-IS-LEFT-OF-ITS-PATCH TWIN: has the twin all of that too?
is_twin() {
	local compared

	compared=$(changed_by "$2"; changed_by "$3" | grep -vxF "$ours" || true)
	[[ $(sed '/^diff --git /,$d' "$2") = "$(sed '/^---$/q' "$PATCHES/$3")" ]] &&
		gives "$1^" "$1" "$3" "${our_list[@]/#/--exclude=}"
}

write_backport() {
	local commit slug subject name newest our_list other shared

	mapfile -t newest < <(newest_series | grep 'patch$')
	small_git read-tree "$next_copy"
	[ ${#changed[@]} = 0 ] || unwind "${newest[@]}" ||
		refuse "patches/$misfit, which is $NEWEST's, would not fit the edited file" \
			"Make the edit in build/linux-$NEWEST too, and run \"make save BASE=$NEWEST\"." \
			"Then, or if only $OLDER needs it, run \"make save BACKPORT=1\"."
	for name in "${newest[@]}"; do
		file_of[$(subject_of "$name")]=$name
	done

	mapfile -t our_list < <(printf '%s' "$ours")
	while read -r commit slug subject; do
		name=backports/$OLDER/$slug.patch
		other=${file_of[$subject]:-}
		[ -n "$other" ] && shared=$(shared_with "$commit" "$other") || other='' shared=''
		write_patch "$commit" "$subject" "$shared" >"$new/$name"
		if [ -n "$other" ] && is_twin "$commit" "$new/$name" "$other"; then
			rm "$new/$name"
			echo "$other"
		else
			[ -e "$PATCHES/$name" ] || say "==> Only $OLDER gets patches/$name"
			echo "$name${other:+ $other}"
		fi
	done <<<"$commits" >"$new/$BACKPORT_LIST"

	plain_diff -U2 "$next_copy" HEAD -- "${our_list[@]:-.git}" >"$new/$BACKPORT_DIFF"
	changed_by "$new/$BACKPORT_DIFF" | while read -r name; do
		grep -qsF " b/$name" "$PATCHES/$BACKPORT_DIFF" || say "==> $name now differs on $OLDER"
	done
	[ -s "$new/$BACKPORT_DIFF" ] || rm "$new/$BACKPORT_DIFF"
}

# What a patch has under its "---" for its reviewers, which no commit holds.
read_notes() {
	local patch subject text

	for patch in $(own_files | grep 'patch$'); do
		text=$(sed -n '/^---$/,${/^diff --git /q; /^---$/d; /^Adds: /d; p}' "$PATCHES/$patch" |
			linux_git stripspace)
		[ -n "$text" ] || continue
		subject=$(subject_of "$patch")
		notes[$subject]=$text
		grep -qxF -- "$subject" <(cut -d ' ' -f 3- <<<"$commits") ||
			refuse "the patch \"$subject\" has notes, and no commit has that subject" \
				"Give the commit that subject again, save, and rename the patch in patches/."
	done
}

# put FILE PLACE: all at once, by way of a name that our_files passes by.
put() {
	mkdir -p "${2%/*}"
	cp -T --preserve=mode --remove-destination "$1" "$2.saving~"
	mv -T "$2.saving~" "$2"
}

# Ctrl-C waits for this.  After anything worse, "make save" finishes the job.
write_all() {
	local path

	trap '' INT TERM HUP
	{ own_files | sums "$PATCHES"; own_files "$new" | sums "$new"; } >"$STATE/saving"
	small_git read-tree "$next_copy"
	for path in "${changed[@]}"; do
		if small_git checkout-index -qf --prefix="$STATE/files/" -- "$path"; then
			put "$STATE/files/$path" "$TOP/$path"
		else
			rm -f "$TOP/$path"
		fi
	done
	is_backport || { put "$new/MAINTAINERS" "$TOP/MAINTAINERS"; rm "$new/MAINTAINERS"; }
	# The lists last, so that they name nothing that is not there.
	for path in $(find "$new" -type f -printf '%P\n' | sed '/\.patch$/!s/^/~/' | LC_ALL=C sort); do
		path=${path#'~'}
		cmp -s "$new/$path" "$PATCHES/$path" || put "$new/$path" "$PATCHES/$path"
	done
	for path in $(own_files); do
		[ -e "$new/$path" ] || rm "$PATCHES/$path"
	done
	find "$PATCHES" -mindepth 1 -type d -empty -delete

	printf 'update refs/tags/%s %s\n' base "$base" copy "$next_copy" built HEAD |
		linux_git update-ref --stdin
	patch_sums >"$STATE/patches"
	rm -rf "$STATE"/{files,inputs,saving}
}

check_tree() {
	local twice

	if [ ! -d "$STATE" ] || [ -z "$(ref base)" ]; then
		die "there is no $NAME to save from" "\"make tree BASE=$BASE\" creates it."
	fi
	refuse_during_rebase
	undo_checkout
	[ "$(linux_git branch --show-current)" = series ] ||
		refuse "$NAME is not on the branch \"series\"" \
			"Go back to it there: git checkout series" \
			"Or make what is checked out the whole series: git checkout -B series"
	! tree_is_dirty ||
		refuse "$NAME has edits that belong to no patch" \
			"Commit them there: git commit -a --fixup=COMMIT; git rebase -i --autosquash base"
	refuse_new_files
	[ -z "$(linux_git rev-list --merges HEAD)" ] ||
		refuse "$NAME has a merge" "Flatten it there: git rebase base"
	[ -z "$(linux_git log --format=%h -E --grep='^(fixup|squash|amend)! ' HEAD)" ] ||
		refuse "$NAME has fixup commits" "Fold them in there: git rebase -i --autosquash base"

	base=$(linux_git rev-list --max-parents=0 HEAD)
	old_base=$(linux_git rev-list --max-parents=0 built)
	commits=$(linux_git log --reverse --format='%H %f %s' "$base..HEAD")
	[ -n "$commits" ] || refuse "$NAME has no patches" "To get them back: git reset --hard built"
	twice=$(awk 'seen[$2]++ || NF < 3 { print $1 }' <<<"$commits")
	[ -z "$twice" ] ||
		refuse "the commit ${twice:0:12} has no subject of its own" \
			"Reword it in $NAME: the two bases pair their patches by subject."
}

only=${BACKPORT:-0}
[[ $only = [01] ]] || die "BACKPORT=$only is neither 0 nor 1"
[ "$only" = 0 ] || is_backport || die "BACKPORT=1 is for BASE=$OLDER" "Leave one of the two out."
lock_build

# The backport first, as that leaves the other's patches alone.
if [[ -z $GIVEN_BASE && $only = 0 && -d $BUILD/linux-$NEWEST/.git/bpf-pmu ]]; then
	[ ! -e "$TREE" ] || "$0" --if-changed
	BASE=$NEWEST exec "$0" --if-changed
fi

check_tree
if ! all_known "$STATE/saving"; then
	is_stamped "$STATE/patches" "$(patch_sums)" && current=1 || current=0
	if [[ $only = 0 && $(ref HEAD) = "$(ref built)" && ($current = 0 || $# = 1) ]]; then
		say "==> $NAME has nothing new"
		exit 0
	fi
	check_lists
	[ "$current" = 1 ] || { [ "$only" = 1 ] && all_known "$STATE/patches"; } ||
		refuse "the patches have changed both here and in $NAME" \
			"Put the changes to patches/ aside, save, and make them again."
fi

rm -rf "$new"
mkdir -p "$new/backports/$OLDER"
find_changed_files
read_notes
if is_backport; then
	write_backport
else
	write_topics
	follow_in_backport
fi
write_all
say "==> Saved $(series | grep -c 'patch$') patches and ${#changed[@]} changed files from $NAME"
