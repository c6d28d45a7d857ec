# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tests of "bpfpmu why" that hold on every kernel.
. "$(dirname "${BASH_SOURCE[0]}")/tool.sh"

# Each of the module's exits, three times, as an interrupt can spoil a path.
# shellcheck disable=SC2016 # the guest expands it
EXITS='bash -c "for i in {1..3}; do for value in 0 1 2 3 4; do scenario check \$value; done; done"'

# decided FILE ERRNO SOURCE...: those lines, and no others, decided on that errno.
decided() {
	local lines

	lines=$(jq -r --arg errno "$2" 'select(.errno == $errno and .whole) | .decided.source' "$1" |
		sort -u)
	same "$lines" "$(printf '%s\n' "${@:3}" | sort)"
}

three_exits() {
	decided "$1" EINVAL 'if (value == 1) /* exit 1 */' 'if (value == 2) /* exit 2 */' \
		'if (value == 3) { /* exit 3 */'
	holds "$1" 'all(.[] | select(.whole).branches[][].symbol // ""; test("bpf|thunk") | not)'
}

# The second run has another fexit program beside it: the first run's own.
exits_of_one_function() {
	with_module "bpfpmu why --shallow --json -o outer.json subject_check -- \
		bpfpmu why --shallow --json -o inner.json --errno EINVAL subject_check -- $EXITS"

	holds outer.json 'map(.count) | add == 12'
	holds inner.json 'all(.errno == "EINVAL") and (map(.count) | add) == 9'
}

CORPUS=$TOP/tests/guest/workloads/failures

# score NAME TIMES MILLISECONDS: make each failure of the corpus so often, under a session that
# knows only the system calls' names.  NAME.score gets a line for each; see score.py.
score() (
	local cases='.[] | select(env.PMU != "off" or (.needs_pmu | not))' names calls

	use_kernel "${KERNEL:-release}"
	names=$(jq -r "$cases | .name" "$CORPUS.json" | xargs)
	calls=$(jq -r "$cases | .syscall" "$CORPUS.json" | sort -u | xargs)
	gcc -O2 -static -D_GNU_SOURCE -Wall -Wextra -Werror "$CORPUS.c" -o failures
	TIMEOUT=1200 guest "bpfpmu why --json -o $1.all $calls -- ./failures $2 $3 $names"

	# Some of those names are also those of functions under the system calls.
	jq -c 'select(.function | startswith("__x64_sys_"))' "$1.all" >"$1.json"
	"$TOP/tests/lib/score.py" "$CORPUS.json" "$(kernel_source "$KERNEL")" "$1.json" >"$1.score"
	holds "$1.score" "length == $(wc -w <<<"$names") and all(.count == $2)"
	jq -sc 'group_by(.set)[] | { set: .[0].set, of: length, function: map(select(.function)) | length,
		right: map(select(.line == "right")) | length, wrong: map(select(.line == "wrong").name) }' \
		"$1.score" | tee "$1.sum"
)

# Each of these fails only as several conditions hold.  The tool names one, and the label another.
OTHER_CONDITION='["kill_other", "unix_full", "tcp_congestion", "flock_held"]'

# scores NAME FUNCTION-PERCENT LINE-PERCENT [FAILURE...]: at least so many are right.  Only those
# above and those named may have another line than the label's.
scores() {
	holds "$1.score" "(map(select(.function)) | length) * 100 >= length * $2 and
		(map(select(.line == \"right\")) | length) * 100 >= length * $3 and
		map(select(.line == \"wrong\").name) - $OTHER_CONDITION - (\"${*:4}\" / \" \") == []"
}
