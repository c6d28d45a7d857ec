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
	with_module "bpfpmu why --json -o outer.json subject_check -- \
		bpfpmu why --json -o inner.json --errno EINVAL subject_check -- $EXITS"

	holds outer.json 'map(.count) | add == 12'
	holds inner.json 'all(.errno == "EINVAL") and (map(.count) | add) == 9'
}
