# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites share.  A test is a function, which fails with the first of
# its commands that does.
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

# The suite's own directory, kept for a look afterwards.
WORK=$BUILD/tests/$(basename "$0" .sh)
rm -rf "$WORK"
mkdir -p "$WORK"

# check NAME COMMAND...: run one test.  Its output is shown only if it fails.
check() {
	local name=$1 start=$SECONDS result
	shift

	set +e
	(set -e; "$@") >"$WORK/output" 2>&1
	result=$?
	set -e

	((SECONDS - start < 10)) || name+=" ($((SECONDS - start)) s)"
	if [ $result = 0 ]; then
		echo "ok - $name"
	else
		tail -n 60 "$WORK/output" | sed 's/^/# /'
		echo "not ok - $name"
	fi
}

# Is this "make test-full"?
full() {
	[ -n "${TEST_FULL:-}" ]
}

# Run every function whose name starts with "test_", and in a full run "slow_test_".
check_all() {
	local test

	for test in $(compgen -A function test_; ! full || compgen -A function slow_test_); do
		check "${test#*test_}" "$test"
	done
}

# expect STATUS COMMAND...: leaves the command's output in $out and $err.
expect() {
	local wanted=$1 status=0
	shift

	"$@" >"$WORK/out" 2>"$WORK/err" || status=$?
	out=$(<"$WORK/out") err=$(<"$WORK/err")
	printf '$ %s\n%s\n%s\n' "$*" "$out" "$err"
	[ $status = "$wanted" ] || die "the exit status is $status, not $wanted"
}

# has TEXT REGEX: some line of TEXT matches.
has() {
	grep -qE -- "$2" <<<"$1" || die "no line matches: $2"
}

lacks() {
	! grep -E -- "$2" <<<"$1" || die "a line matches: $2"
}

same() {
	[ "$1" = "$2" ] || die "\"$1\" is not \"$2\""
}

guest() {
	"$TOP/scripts/guest.sh" "$@"
}

# Like guest, on Debian's unpatched binary of Linux 6.12, or of the series in $DEBIAN.
on_debian_kernel() {
	local dir

	dir=$("$TOP/scripts/build/debian-kernel.sh" "${DEBIAN:-6.12}")
	IMAGE=$dir/image INITRD=$dir/initrd guest "$@"
}

# Run commands that print TAP in one guest, and pass on their results.
kselftests() {
	guest "export BPF_PMU_EXACT=${BPF_PMU_EXACT:-1}; status=0
		for test in ${*@Q}; do eval \"\$test\" 2>&1 || status=1; done; exit \$status" |
		grep --line-buffered -avE '^# +(RUN|OK|Starting|PASSED|Totals)|^TAP|^1\.\.[0-9]+$'
}

# debian_archive Debian|Debian-Security: where this machine's apt gets that from.
debian_archive() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "apt has no lists of $1" "Run apt-get update, on Debian."
}

# It checks SPDX lines with modules that only the system's Python has.
checkpatch() {
	(cd "$TREE" && PATH=/usr/bin:$PATH scripts/checkpatch.pl --strict --quiet \
		--show-types "$@")
}
