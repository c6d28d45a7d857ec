#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# bpfpmu func against random programs, whose calls and their lengths a model knows.
# shellcheck disable=SC2016 # jq expands its own
. "$(dirname "$0")/../lib/user.sh"

# agrees FIRST LAST: for those seeds, in one run.
agrees() {
	local seed targets=() commands=

	for seed in $(seq "$1" "$2"); do
		"$SOURCES/random_program.py" "$seed"
		gcc -O2 -I"$SOURCES" -pthread "random-$seed.c" -o "random-$seed"
		targets+=("'./random-$seed:f?'")
		commands+="./random-$seed && "
	done
	guest ". ./lib.sh; func random ${targets[*]} -- sh -c '$commands true'"

	seq -f 'random-%g.want' "$1" "$2" | xargs cat >want.json
	holds want.json 'any(.left > 0) and any(.max > .min)'
	jq -c '.events."instructions:u" as $i | { function, calls, left: (.lost + .unfinished),
		min: $i.min, max: $i.max, unmeasured }' random.json | cat - want.json |
		jq -cs 'group_by(.function)[] | select(length != 2 or .[0].unmeasured > 0 or
			(.[0] + .[1]) != .[0])' | tee differences
	[ ! -s differences ]
}

test_6_seeds() {
	agrees 1 6
}

slow_test_200_seeds() {
	local first

	for first in 101 151 201 251; do
		agrees $first $((first + 49))
	done
}

check_all
