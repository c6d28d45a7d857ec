# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites share.  A test is a function, which fails with the first of
# its commands that does.

# A suite can take two libraries that each start with this one.  Without the eval, ShellCheck
# takes the return for the end of the suite.
! declare -F check_all >/dev/null || eval return 0
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

# shellcheck disable=SC2034 # the suites use it
PMU_KINDS=(on v3 arch spr hybrid amd)

# The suite's own directory, kept for a look afterwards.
WORK=$BUILD/tests/$(basename "$0" .sh)$SUFFIX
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
# TESTS=REGEX picks some of them.
check_all() {
	local test

	for test in $(compgen -A function test_; ! full || compgen -A function slow_test_); do
		[[ ! $test =~ ${TESTS:-} ]] || check "${test#*test_}" "$test"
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

# tests/run.sh gives the debug kernel one base, and the other kernels and the suite another.
export SUITE_BASE=${SUITE_BASE:-$BASE}
export DEBUG_BASE=${DEBUG_BASE:-$BASE}

# use_kernel KERNEL [BASE]: for the rest of this test, or of the suite.  $BASE, $TREE, $BIN,
# $PROGRAMS, kernel_dir and the build scripts follow.  Without BASE, it is the run's choice.
use_kernel() {
	export KERNEL=$1
	[ $# = 1 ] || SUITE_BASE=$2 DEBUG_BASE=$2
	if [ "$1" = debug ]; then
		set_base "$DEBUG_BASE"
	else
		set_base "$SUITE_BASE"
	fi
}

# A suite's own directory holds nobody's work.
guest() (
	[[ $PWD/ != "$WORK"/* ]] || export GUEST_RM=${GUEST_RM:-1}
	use_kernel "${KERNEL:-}"
	exec "$TOP/scripts/guest.sh" "$@"
)

# Like guest, on Debian's unpatched binary of Linux 6.12, or of the series in $DEBIAN.
on_debian_kernel() {
	local dir

	dir=$("$TOP/scripts/build/debian-kernel.sh" "${DEBIAN:-6.12}")
	IMAGE=$dir/image INITRD=$dir/initrd guest "$@"
}

# Run commands that print TAP in one guest, and pass on their results.
kselftests() {
	guest "export BPF_PMU_EXACT=${BPF_PMU_EXACT:-1}; status=0
		for test in ${*@Q}; do
			echo \"# \$ \${test//\$'\\n'/ }\"; eval \"\$test\" 2>&1 || status=1
		done; exit \$status" | follow_plans
}

# Pass on TAP, in which "# $ COMMAND" starts the output of each command.  One more test fails
# for a command that has fewer results than it planned, or none for a test that -t names.
follow_plans() {
	local line command='' plan='' results=()

	while IFS= read -r line; do
		case $line in
		'# $ '*)
			judge_plan "$command" "$plan" "${results[@]}"
			command=${line#'# $ '} plan='' results=()
			;;
		1..[0-9]*) plan=${line#1..} ;;
		'ok '* | 'not ok '*) results+=("$line") && echo "$line" ;;
		*) [[ $line =~ ^(#\ +(RUN|OK|Starting|PASSED|Totals)|TAP) ]] || echo "$line" ;;
		esac
	done
	judge_plan "$command" "$plan" "${results[@]}"
}

# judge_plan COMMAND PLAN RESULT...
judge_plan() {
	local rest=$1 count=$(($# - 2))

	[[ -n $2 || $1 =~ ^[a-z_]+_test( |$) ]] || return 0
	[[ $2 = "$count" && $count != 0 ]] ||
		echo "not ok - $1 planned ${2:-no} tests, and ran $count"
	while [[ $rest =~ \ -t\ ([a-z0-9_]+)(.*) ]]; do
		rest=${BASH_REMATCH[2]}
		[[ "${*:3} " = *".${BASH_REMATCH[1]} "* ]] ||
			echo "not ok - ${1%% *} has no test ${BASH_REMATCH[1]}"
	done
}

# debian_archive Debian|Debian-Security: where this machine's apt gets that from.
debian_archive() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "apt has no lists of $1" "Run apt-get update, on Debian."
}

# For the names of changed files on standard input, the objects that they are compiled into.
objects_of() {
	sed -nE 's,^(kernel/sched)/clock\.c$,\1/build_utility.c,
		s,^(kernel/rcu/tree)_plugin\.h$,\1.c,
		s/\.[cS]$/.o/p'
}

# It checks SPDX lines with modules that only the system's Python has.
checkpatch() {
	(cd "$TREE" && PATH=/usr/bin:$PATH scripts/checkpatch.pl --strict --quiet \
		--show-types "$@")
}
