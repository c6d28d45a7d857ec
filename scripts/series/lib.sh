# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # others use its variables
# What the scripts that move the series in and out of a base's tree share.
#
# The tree is a git repository with these refs:
#   import	the Linux source as last imported, a commit with no parent
#   base	the import that the branch "series" stands on
#   stock	the base; on the older one, with the patch that restores bpf_perf_event_read_value()
#   built	"series" as it was when it last matched this repository; at first, the import
#   copy	our files as they then were here; a tree, not a commit
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# The directories whose files map into Linux.
SHARED=(Documentation arch include kernel samples tools)
NAME=build/linux$SUFFIX
STATE=$TREE/.git/bpf-pmu
PROJECT='bpf-pmu developers' PROJECT_EMAIL=bpf-pmu@example.invalid DATE='1796083200 +0000'

# Patches are named from here.  The backport has a list of them, and a diff that turns our
# files, as they stand in this repository, into the older base's.  A line of the list is a
# patch of the newest base, or one of the backport's own.  That can be followed by its twin in
# the newest base, which then adds and changes those of our files that it does not itself.
PATCHES=$TOP/patches
BACKPORT_LIST=backports/$OLDER/series
BACKPORT_DIFF=backports/$OLDER/our-files.diff

is_backport() {
	[ "$BASE" = "$OLDER" ]
}

# The value of a ref, or nothing.
ref() {
	linux_git rev-parse -q --verify "$1^{commit}" || true
}

# The kernel version of a commit.
version_of() {
	linux_git show "$1:Makefile" | makefile_version
}

# Our files for Linux.  Pages directly in Documentation/ are the repository's.
our_files() {
	local dir

	for dir in "${SHARED[@]}"; do
		[ ! -d "$TOP/$dir" ] ||
			(cd "$TOP" && find "$dir" -type f ! -name '.*.sw?' \
				! -name '*~' ! -name '*.orig' ! -name '*.rej')
	done | sed '/^Documentation\/[^/]*$/d' | LC_ALL=C sort
}

# The lines of a list in patches/, which need not exist.
list() {
	[ ! -e "$PATCHES/$1" ] || awk NF "$PATCHES/$1"
}

declare -A twin
read_twins() {
	local patch other

	while read -r patch other; do
		twin[$patch]=$other
	done < <(list "$BACKPORT_LIST")
}

with_twins() {
	local patch

	for patch; do
		printf '%s\n' "$patch" ${twin[$patch]:+"${twin[$patch]}"}
	done
}

# Each topic's cover letter, and then its patches.
newest_series() (
	for topic in $(list topics); do
		cd "$PATCHES" && printf '%s\n' "$topic/cover-letter" "$topic"/*.patch
	done
)

# A file for each commit of this base.
series() {
	files_of_series | cut -d ' ' -f 1
}

files_of_series() {
	if is_backport; then list "$BACKPORT_LIST"; else newest_series; fi
}

# A patch that no list leads to would be left out unnoticed.
check_lists() {
	local file odd

	for file in $(files_of_series); do
		[ -f "$PATCHES/$file" ] || die "there is no patches/$file" \
			"Restore it, or correct patches/topics or patches/$BACKPORT_LIST."
	done
	odd=$(comm -23 <(find "$PATCHES" -name '*.patch' -printf '%P\n' | sort) \
		<({ newest_series; list "$BACKPORT_LIST"; } | cut -d ' ' -f 1 | sort))
	[ -z "$odd" ] || die "no list has patches/${odd%%$'\n'*}" \
		"Move it into a topic, name it in patches/$BACKPORT_LIST, or remove it."
}

# sums DIRECTORY: of each file that standard input names and that is there, without the name.
sums() (
	cd "$1"
	while read -r file; do
		[ ! -f "$file" ] || echo "$file"
	done | xargs -r -d '\n' sha256sum -- | cut -d ' ' -f 1
)

patch_sums() {
	{ files_of_series; ! is_backport || echo "$BACKPORT_DIFF"; } | tr ' ' '\n' | sums "$PATCHES"
}

# field NAME FILE...: what its "NAME: " lines say, before any diff.
field() {
	(cd "$PATCHES" && sed -sn "/^diff --git /,\$d; s/^$1: //p" "${@:2}" </dev/null)
}

added_by() {
	with_twins "$@" | (cd "$PATCHES" && xargs -r sed -sn '/^---$/,/^diff --git /s/^Adds: //p')
}

changed_by() {
	(cd "$PATCHES" && sed -n 's|^diff --git a/\(.*\) b/.*|\1|p' "$@" </dev/null)
}

# git on a private index.  It holds only the files at hand: each step on all of Linux's would
# take a hundred times as long.
small_git() {
	GIT_INDEX_FILE=$STATE/small-index linux_git "$@"
}

# load COMMIT: make that index the files of the commit that standard input names.
load() {
	local paths

	mapfile -t paths < <(sed '/^$/d')
	rm -f "$STATE"/small-index{,.lock}
	[ ${#paths[@]} = 0 ] ||
		linux_git ls-tree "$1" -- "${paths[@]}" | small_git update-index --index-info
}

# Make that index our files, as they stand here.
load_our_files() {
	load HEAD </dev/null
	our_files | small_git -C "$TOP" --git-dir="$TREE/.git" --work-tree=. \
		update-index --add --stdin
}

# apply PATCH OPTION...: to that index.
apply() {
	small_git apply --cached --allow-empty --whitespace=nowarn "${@:2}" "$PATCHES/$1"
}

# Take the patches back from our files in that index, which stand as the last one leaves them.
# Sets versions[PATCH] to the files that each added or changed, as it left them.  A hunk may
# lose context, as the lines around it can have been edited here.  If one fails, it is $misfit.
declare -A versions
unwind() {
	local i ours paths rest

	ours=$(added_by "$@")
	for ((i = $#; i > 0; i--)); do
		mapfile -t paths < <({
			added_by "${!i}"
			changed_by "${!i}" ${twin[${!i}]:+"${twin[${!i}]}"}
		} | grep -xF "$ours")
		[ ${#paths[@]} != 0 ] || continue
		versions[${!i}]=$(small_git ls-files -s -- "${paths[@]}")
		rest=()
		for misfit in $(with_twins "${!i}"); do
			apply "$misfit" -q -R -C1 "${rest[@]}" "${paths[@]/#/--include=}" || return 1
			mapfile -t rest < <(changed_by "$misfit" | sed 's/^/--exclude=/')
		done
	done
}

tree_is_dirty() {
	[ -n "$(linux_git status --porcelain -uno)" ]
}

# The branch counts even while another commit is checked out.
tree_has_unsaved_work() {
	local built

	built=$(ref built)
	[[ $(ref HEAD) != "$built" || ! $(ref refs/heads/series) =~ ^($built)?$ ]] || tree_is_dirty
}

# The kernel may build only because of such a file, and the patches would lack it.
refuse_new_files() {
	local files

	mapfile -t files < <(new_in_tree)
	[ ${#files[@]} = 0 ] ||
		die "$NAME has files that belong to no patch:" "${files[@]/#/  }" \
			"Commit each there, after \"git add -f FILE\", or move it away."
}

# Take back what an unfinished checkout has done, and leave every edit made since.
# $STATE/checking-out names the commit that it was heading for.
undo_checkout() {
	local target blob path

	[ -e "$STATE/checking-out" ] || return 0
	target=$(<"$STATE/checking-out")
	rm -f "$TREE/.git/index.lock"

	if [[ $(ref HEAD) = "$target" || $(ref HEAD) = "$(ref built)" ]]; then
		linux_git reset -q built --
		# git makes a file, and then writes it.
		while read -r -d '' _ _ _ blob _ && IFS= read -r -d '' path; do
			[ -f "$TREE/$path" ] || continue
			[[ -s $TREE/$path && $(linux_git hash-object -- "$path") != "$blob" ]] ||
				rm "$TREE/$path"
		done < <(linux_git diff-tree -r -z built "${target:-built}")
		linux_git ls-files -z --deleted | linux_git checkout-index -z -u --stdin
	fi
	rm "$STATE/checking-out"
}

refuse_during_rebase() {
	if [ -d "$TREE/.git/rebase-merge" ] || [ -d "$TREE/.git/rebase-apply" ]; then
		die "a rebase is in progress in $NAME" \
			"Finish it there, or run \"git rebase --abort\"."
	fi
}

# Run a git command whose commits depend on nothing but its input.
as_project() {
	GIT_AUTHOR_NAME=$PROJECT GIT_AUTHOR_EMAIL=$PROJECT_EMAIL GIT_AUTHOR_DATE=@$DATE \
	GIT_COMMITTER_NAME=$PROJECT GIT_COMMITTER_EMAIL=$PROJECT_EMAIL GIT_COMMITTER_DATE=@$DATE "$@"
}
