#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build two revisions of the Linux tree, count FUNC's callees under CMD on each, and compare.
#
# The tree is only read.  Both kernels are built in one other directory, one after the other, so
# that the second build compiles only what differs.
. "$(dirname "$0")/lib.sh"

out=$BUILD/compare
tree=${TREE#"$TOP"/}
read -rd '' -a functions <<<"${FUNC:-}" || true
read -rd '' -a tree_options <<<"${TREE_OPTIONS:-}" || true
read -rd '' -a diff_options <<<"${DIFF_OPTIONS:-}" || true

example="Try: make compare FUNC=ksys_write CMD='dd if=/dev/zero of=/dev/null count=1000'"
[ ${#functions[@]} != 0 ] || die "FUNC= must name the function to measure" "$example"
[ -n "${CMD:-}" ] || die "CMD= must give the command that calls it" "$example"
[[ -z ${IMAGE:-} && $(kernel_name) != stock ]] ||
	die "make compare builds its kernels from $tree" "Leave out IMAGE= and KERNEL=stock."

# With more CPUs, a wait for a lock lasts as long as the host leaves its holder without one.
[ "${PMU:-}" = hybrid ] || export SMP=${SMP:-1}
# By the host's clock, a busy host has most calls preempted, which the median then shows.
export ACCEL=${ACCEL:-icount}
# 1 ns for an instruction.  At the usual 8, half of the traced calls of openat() reschedule.
export ICOUNT_SHIFT=0

# The tree as it stands, with its edits and new files.  Its own index is left alone.
working_tree() {
	local -x GIT_INDEX_FILE=$out/working-index

	rm -f "$GIT_INDEX_FILE.lock"
	cp -p "$TREE/.git/index" "$GIT_INDEX_FILE"
	linux_git add -u
	new_in_tree -z | sed -z '\|/$|d' | linux_git update-index -z --add --stdin
	linux_git write-tree
}

# resolve VARIABLE REVISION.  ":/TEXT" would take a suffix for more of its text.
resolve() {
	local object

	if ! object=$(linux_git rev-parse -q --verify --end-of-options "$2") ||
	   ! linux_git rev-parse -q --verify "$object^{tree}"; then
		die "$1=$2 is not a revision of $tree" "See \"git -C $tree log --oneline\"."
	fi
}

# measure SIDE TREE NAME.  The command's output is kept apart from the result.
measure() {
	local -x KERNEL_REVISION=$2 REVISION_NAME=$3
	local status=0

	"$TOP/scripts/build/kernel.sh" >/dev/null
	[ -z "${MODULE:-}" ] || "$TOP/scripts/build/module.sh"
	say "==> Measuring $3"
	"$TOP/scripts/guest.sh" "bpfpmu tree --json -o /run/result ${tree_options[*]@Q} \
		${functions[*]@Q} -- bash -c ${CMD@Q} >&2 && cat /run/result" >"$out/$1.part" ||
		status=$?
	[ $status = 0 ] || die "the measurement of $3 ended with status $status" \
		"Mend what is said above.  CMD must exit with 0."
	mv "$out/$1.part" "$out/$1.json"
}

lock_build
"$TOP/scripts/series/tree.sh"
mkdir -p "$out"
old=$(resolve OLD "${OLD:-HEAD}")
if [ -n "${NEW:-}" ]; then
	new=$(resolve NEW "$NEW")
else
	new=$(working_tree)
	[[ -n ${OLD:-} || $new != "$old" ]] || die "$tree has no uncommitted change to measure" \
		"Edit it, or name a revision, as in OLD=HEAD~1."
fi

"$TOP/scripts/build/qemu.sh"
"$TOP/scripts/build/programs.sh"
# A mistake in an option is found now, and not after two builds.
"$BIN/bpfpmu" tree "${tree_options[@]}" --help >/dev/null
"$BIN/bpfpmu" diff "${diff_options[@]}" --help >/dev/null

rm -f "$out"/{old,new}.json
measure old "$old" "${OLD:-HEAD}"
measure new "$new" "${NEW:-$tree as it stands}"
say "==> The results are ${out#"$TOP"/}/old.json and new.json"
"$BIN/bpfpmu" diff "${diff_options[@]}" "$out"/{old,new}.json
