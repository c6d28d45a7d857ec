# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts that move the series in and out of build/linux share.
#
# build/linux is a git repository with these refs:
#   import	the Linux source as last imported, a commit with no parent
#   base	the import that the branch "series" stands on
#   stock	the base, and the patch that restores bpf_perf_event_read_value()
#   built	"series" as it was when it last matched this repository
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

patches_key() {
	(cd "$TOP/patches" && sha256sum -- *.patch </dev/null) | digest
}

tree_is_dirty() {
	[ -n "$(linux_git status --porcelain -uno)" ]
}

tree_has_unsaved_work() {
	[ -n "$(ref built)" ] &&
		{ [ "$(ref HEAD)" != "$(ref built)" ] || tree_is_dirty; }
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
