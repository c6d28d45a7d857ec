# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts that move the series in and out of build/linux share.
#
# build/linux is a git repository with these refs:
#   import	the Linux source as last imported, a commit with no parent
#   base	the import that the branch "series" stands on
#   stock	the base, and the patch that restores bpf_perf_event_read_value()
#   built	"series" as it was when it last matched this repository; at first, the import
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# The directories whose files map into Linux.
SHARED=(Documentation arch include kernel samples tools)
# shellcheck disable=SC2034 # for those that source this
STATE=$TREE/.git/bpf-pmu

# The value of a ref, or nothing.
ref() {
	linux_git rev-parse -q --verify "$1^{commit}" || true
}

# The kernel version of a commit.
version_of() {
	linux_git show "$1:Makefile" | awk '
		/^(VERSION|PATCHLEVEL|SUBLEVEL) = / { v = v s $3; s = "." }
		END { print v }'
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

patch_sums() {
	(cd "$1" && sha256sum -- *.patch </dev/null)
}

patches_key() {
	patch_sums "$TOP/patches" | digest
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
	local new

	mapfile -t new < <(new_in_tree)
	[ ${#new[@]} = 0 ] ||
		die "build/linux has files that belong to no patch:" "${new[@]/#/  }" \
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
		die "a rebase is in progress in build/linux" \
			"Finish it there, or run \"git rebase --abort\"."
	fi
}

# A commit that depends on nothing but its arguments and standard input.
commit_tree() {
	GIT_AUTHOR_NAME=${author:-bpf-pmu developers} \
	GIT_AUTHOR_EMAIL=${email:-bpf-pmu@example.invalid} \
	GIT_COMMITTER_NAME='bpf-pmu developers' \
	GIT_COMMITTER_EMAIL=bpf-pmu@example.invalid \
	GIT_AUTHOR_DATE='2026-12-01 00:00:00 +0000' \
	GIT_COMMITTER_DATE='2026-12-01 00:00:00 +0000' \
		linux_git commit-tree --no-gpg-sign "$@"
}
