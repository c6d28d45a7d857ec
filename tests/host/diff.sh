#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bpfpmu diff, on results that are made up here.  The suite "call-tree" gives it real ones.
# shellcheck disable=SC2016 # jq expands its own
. "$(dirname "$0")/../lib/suite.sh"

cd "$WORK"
bpfpmu=$BIN/bpfpmu

# row NAME CALLS EACH [FILTER]: a row of func whose calls all cost the same, unless jq's FILTER
# changes that.  "i" is its event.
row() {
	jq -nc --arg name "$1" --argjson calls "$2" --argjson each "$3" 'def i: .events.instructions;
		{ function: $name, calls: $calls, lost: 0, nested: 0, incomplete: [], format_version: 1,
		  events: { instructions: {
			total: ($calls * $each), self: ($calls * $each), mean: $each, median: $each,
			min: $each, max: $each, median_error: 0, stddev: 0, spread: 0, marks: [] } } } |
		'"${4:-.}"
}

# node PATH CALLS EACH SELF: a row of tree.
node() {
	row "${1##* }" "$2" "$3" ".path = (\"$1\" | split(\" \")) | i.self = $(($2 * $4))"
}

# As release 0.1 wrote them.
first_format() {
	printf '{"function": "%s", "calls": 100, "lost": 0, "unfinished": 0, "events": {"instructions": ' "$1"
	printf '{"total": %d, "self": %d, "mean": %d.0, "min": %d, "max": %d, "percent_counted": 100.00}}}\n' \
		$(($3 * 100)) $(($3 * 100)) "$3" "$2" "$4"
}

counts() {
	printf '{"pid": %d, "comm": "%s", "events": {"instructions": {"total": %s, ' "$@"
	printf '"percent_counted": 100.00, "scaled": false, "enabled_ns": 9, "running_ns": 9}}}\n'
}

# shows LINE...: name, figure, change and verdict, for each line of the JSON.  jq 1.7 keeps a
# number as it was written, unless it has calculated with it.
shows() {
	same "$("$bpfpmu" diff --json old new |
		jq -r '"\(.function // .name) \(.figure) \(.change | numbers * 1 // null) \(.verdict)"')" \
		"$(printf '%s\n' "$@")"
}

passes() {
	expect 0 "$bpfpmu" diff --fail-above "${1:-2%}" old new
}

fails() {
	expect 1 "$bpfpmu" diff --fail-above "${1:-2%}" old new
}

# refused REGEX [ARGUMENT...]
refused() {
	expect 2 "$bpfpmu" diff --fail-above 2% "${@:2}" old new
	has "$err" "$1"
}

two_trees() {
	{ node root 10 1000 100; node 'root a' 10 500 100; node 'root a lock.isra.0' 40 100 100
	  node 'root b' 10 400 300; node 'root b lock.isra.0' 10 90 90; node 'root b old' 10 10 10; } >old
	{ node root 50 1090 100; node 'root a' 50 580 100; node 'root a lock.constprop.1' 200 120 120
	  node 'root b' 50 410 300; node 'root b lock' 50 90 90; node 'root b young' 50 20 20; } >new
}

test_functions_are_compared_per_call_and_the_largest_change_is_first() {
	{ row same 10 100; row dearer 10 100; row cheaper 10 100; row gone 5 7; row idle 0 0; } >old
	{ row cheaper 30 50; row dearer 99 103; row same 77 100; row fresh 5 7; row idle 0 0; } >new

	shows 'cheaper median -50 down' 'dearer median 3 up' 'fresh median null new' \
		'gone median null gone' 'same median 0 same'
	expect 0 "$bpfpmu" diff old new
	has "$out" '^ +\+3\.0 +\+3\.00% +100\.0 +103\.0 +0\.0 median up +dearer$'
	fails
	has "$err" 'dearer has risen by more than 2%: the median of instructions, from 100.0 to 103.0'
	passes 3
}

# drifting ROOT SELF: nine calls of one function, in two places, can be 72 out in each file.
drifting() {
	{ node root 10 "$1" "$2"; node 'root a' 10 500 100; node 'root a lock' 40 100 100
	  node 'root lock' 50 100 100; } | jq -c '.events.instructions.drift = 8'
}

test_a_change_within_the_drift_of_the_probes_is_noise() {
	drifting 1100 100 >old
	drifting 1150 150 >new
	shows 'root self 50 noise' 'a self 0 same' 'lock self 0 same' 'lock self 0 same' \
		'root median 50 noise'

	drifting 1195 195 >new
	passes
	drifting 1210 210 >new
	fails
}

test_a_tree_names_the_callee_and_is_judged_by_its_root() {
	two_trees
	shows 'lock self 80 up' 'young self 20 new' 'old self -10 gone' 'a self 0 same' 'b self 0 same' \
		'lock self 0 same' 'root self 0 same' 'root median 90 up'
	fails 8.9
	has "$out" '^ +\+80\.0 +\+8\.00% .* up +lock < a < root$'
	has "$out" '^4 nodes are the same'
	passes 9
}

test_the_flame_graph_has_both_sides() {
	two_trees
	expect 0 "$bpfpmu" diff --flamegraph diff.svg old new
	same "$("$TOP/tests/lib/flame.py" diff.svg | jq -r '"\(.function) \(.width * 1100 | round) \(
		.fill | if startswith("#ff") then "red" elif endswith("ff") then "blue" else "grey" end)"' |
		xargs -d '\n')" \
		'root 1100 grey a 580 grey lock 480 red b 420 grey lock 90 grey old 10 blue young 20 red'
}

test_noise_is_no_regression() {
	row f 100 1000 'i |= . + { median_error: 40, stddev: 150 }' >old
	row f 100 1050 'i |= . + { median_error: 40, stddev: 150 }' >new
	shows 'f median 50 noise'
	passes

	row f 100 1050 'i.spread = 10 | .nested = 900' >new
	row f 100 1000 >old
	shows 'f median 50 noise'

	# One cold call.
	row f 100 1000 'i |= . + { mean: 1100, max: 11000, stddev: 1000 }' >new
	shows 'f median 0 same'
}

# slow_calls ADDED ELSEWHERE: a tree in which a few calls of "open" are slow, and its self has ADDED.
slow_calls() {
	local spoilt='i |= . + { stddev: 3000, max: 20000 }'

	row root 200 $((3000 + $1)) ".path = [\"root\"] | i.self = $((200 * (2000 + $2))) | $spoilt"
	row open 200 $((1000 + $1)) \
		".path = [\"root\", \"open\"] | i.median = $((200 + $1)) | $spoilt"
}

test_a_few_slow_calls_do_not_hide_a_change_to_all() {
	slow_calls 0 0 >old
	slow_calls 100 95 >new
	shows 'open self 100 up' 'root self 95 noise' 'root median 100 up'

	# The medians have not moved.
	slow_calls 0 95 >new
	shows 'root self 95 noise' 'open self 0 same' 'root median 0 same'
}

test_the_median_of_a_rare_callee_confirms_nothing() {
	{ slow_calls 0 0; node 'root rare' 2 100 100; } >old
	{ slow_calls 0 0; node 'root rare' 2 300 300; } >new
	shows 'rare self 2 noise' 'open self 0 same' 'root self 0 same' 'root median 0 same'
}

test_a_change_to_a_few_of_the_calls_shows_in_the_mean() {
	row f 10000 1000 >old
	row f 10000 1000 'i |= . + { mean: 1100, max: 1400, stddev: 173 }' >new
	shows 'f mean 100 up'
	fails
}

test_several_runs_in_a_file_give_the_noise_between_runs() {
	for each in 1000 1100 900; do row f 100 $each; done >old
	for each in 1050 1150 950; do row f 100 $each; done >new
	shows 'f median 50 noise'
	for each in 2050 2150 1950; do row f 100 $each; done >new
	shows 'f median 1050 up'
}

test_intervals_add_up() {
	{ row f 10 100 '.interval = 1'; row f 30 100 '.interval = 2'; } >old
	row f 5 100 >new
	shows 'f min 0 same'
	{ counts 1 sh 400 | jq -c '.interval = 1'; counts 1 sh 600 | jq -c '.interval = 2'; } >old
	counts 2 sh 1000 >new
	shows 'sh total 0 same'
}

test_the_first_format() {
	{ first_format f.isra.0 100 130 3100; first_format g 50 50 50; } >old
	{ first_format f.part.0 100 100 100; first_format g 55 55 55; } >new
	shows 'g min 5 up' 'f min 0 same'
	{ row f 10 120; row g 10 50; } >new
	shows 'f min 20 up' 'g min 0 same'

	{ counts 10 cc 1000; counts 11 cc 1000; counts 12 ld 500; } >old
	{ counts 20 cc 2000; counts 21 ld 600; } >new
	shows 'ld total 100 up' 'cc total 0 same'
	fails
	has "$err" 'may be noise: it rests on one run'
}

test_two_builds_of_a_program_are_compared() {
	row old/app:shop::add 10 100 >old
	row new/app:shop::add.isra.0 10 200 >new
	shows 'shop::add median 100 up'
}

test_what_was_not_counted_gets_no_number_and_does_not_pass() {
	row f 10 100 >old
	row f 10 100 'i |= map_values(null)' >new
	shows 'f median null not_counted'
	refused 'instructions was not counted for f'

	row f 10 100 'i.marks = ["rough"] | .incomplete = ["probe_skipped"]' >new
	passes
	has "$out" 'f \[probe_skipped, rough\]$'
}

test_the_layout_and_the_encoding_change_nothing() {
	local wanted edit

	two_trees
	wanted=$("$bpfpmu" diff old new)
	for edit in 'jq .' 'jq -S --tab .' 'jq -s .' 'tac' 'sed s/$/\r/' 'sed 1s/^/\xef\xbb\xbf/' 'sed G' \
		'head -c -1' 'iconv -t UTF-16'; do
		$edit new >edited
		same "$("$bpfpmu" diff old edited)" "$wanted"
	done
	same "$("$bpfpmu" diff - new <old)" "$wanted"
}

test_a_file_that_is_cut_anywhere_is_refused() {
	local size

	{ row f 10 100 '.row = 1 | .rows = 2'; row g 10 100 '.row = 2 | .rows = 2'; } >old
	for size in $(seq 1 13 $(($(wc -c <old) - 2))) "$(head -n 1 old | wc -c)"; do
		head -c "$size" old >new
		refused '^bpfpmu: new is cut short'
	done
	grep '"g"' old >new
	passes
}

test_other_bad_input_is_refused() {
	row f 10 100 >old
	refused 'cannot read missing|two files' missing
	rm -f new && refused 'cannot read new: No such file'
	printf ' \n' >new && refused 'new is empty'
	{ cat old; echo 'hello, world'; cat old; } >new && refused 'new is not JSON at line 2'
	sed 's/}$/,}/' old >new && refused 'new is not JSON at line 1'
	echo '{"check": "BTF", "ok": true}' >new && refused 'not of func, tree or stat'
	counts 1 sh 5 >new && refused 'old is of func, and new of stat'
	row f 10 100 '.format_version = 2' >new && refused 'version 2 of the format'
	row f 10 100 'i.mean = "100"' >new && refused 'row 1 of new has no valid "events.instructions.mean"'
	row g 10 100 >new && refused 'no called function in common'
	row f 0 0 >new && refused 'new has no call'
	row f 10 100 '.events.cycles = i' >new
	refused 'other events: old has instructions, and new has instructions,cycles'
	refused "old has no event 'cycles'" -e cycles
	expect 0 "$bpfpmu" diff -e instructions old new
	refused 'cannot write to /dev/full' -e instructions -o /dev/full
	refused 'one of the files to compare' -o old
	refused 'takes a percentage' --fail-above -2
	truncate -s 600M new && refused 'larger than the limit'
	rm new
}

test_names_stay_text() {
	local name=$'</text><script>\e[2J\'"&'

	row "$name" 10 100 >old
	row "$name" 10 200 >new
	expect 0 "$bpfpmu" diff --flamegraph names.svg old new
	lacks "$out" $'\e'
	same "$("$bpfpmu" diff --json old new | jq -r .function)" "$name"
	same "$("$TOP/tests/lib/flame.py" names.svg | jq -r .function)" "${name/$'\e'/\\x1b}"
}

check_all
