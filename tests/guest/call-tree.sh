#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: tree
# bpfpmu tree, and what it shares with func: medians, --exclude-interrupts, --sort and --top.
# shellcheck disable=SC2016,SC2317 # the guest and jq expand their own
. "$(dirname "$0")/../lib/tool.sh"

build_module release
gcc -O2 -g -static -D_GNU_SOURCE -Wall -Wextra -Werror "$TOP/tests/guest/workloads/callees.c" \
	-o callees

SYSCALLS='__x64_sys_openat __x64_sys_newfstatat __x64_sys_sendto __x64_sys_mmap __x64_sys_socket'
AWKWARD=$'<script>a&b"\\\';x\e[2J\xff 12'
objcopy --redefine-sym "awkward=$AWKWARD" callees awkward

# measure NAME COMMAND ARGUMENT...: leaves NAME.json and NAME.err.
measure() {
	bpfpmu "$2" --json -o "$1.json" "${@:3}" 2>"$1.err" || { cat "$1.err"; return 1; }
}

# inside FUNCTION: run it in a guest that has the module.
inside() {
	with_module "SYSCALLS='$SYSCALLS'; $(script_of "$1" measure)"
}

# In jq: the node whose path is these names, less "subject_" and any file.
NODE='def node($names): map(select(.path | map(sub("^subject_|.*:"; "")) | join(" ") == $names))[0];
	def i: .events.instructions // .events."instructions:u";'

# Each node's total is its self and its children's totals, so the selfs add up to the root.
adds_up() {
	holds "$1" "$NODE"'. as $all | length > 0 and all(.path as $path |
		(i | .total - .self) == ([$all[] | select(.path[:-1] == $path) | i.total] | add // 0))
		and (map(i.self) | add) == (map(select(.path | length == 1) | i.total) | add)'
}

inside_known() {
	measure tree tree subject_tree subject_family --flamegraph tree.svg -- \
		bash -c 'echo once >>runs; scenario tree 3000; scenario family 20; scenario leaf 5'
	measure alone func subject_tree -- bash -c 'scenario tree 20'
}

test_each_node_of_known_code_is_exact() {
	local leaf six outer tail rest node

	inside inside_known
	leaf=$(length subject_leaf) six=$(length subject_six)
	outer=$(($(length subject_outer) + 2 * leaf + six)) tail=$(($(length subject_tail) + leaf))
	rest=$(($(length subject_rest) + $(length subject_direct)))

	same "$(<runs)" once
	# Its indirect call is patched at the module's load, so func says how long the root is.
	for node in "tree:3000:$(jq .events.instructions.min alone.json)" "tree leaf:3000:$leaf" \
		"tree outer:3000:$outer" "tree outer leaf:6000:$leaf" "tree outer six:3000:$six" \
		"tree tails:3000:$(($(length subject_tails) + tail))" "tree tails tail:3000:$tail" \
		"tree tails tail leaf:3000:$leaf" "tree rest:3000:$rest" \
		"tree rest direct:3000:$(length subject_direct)" "family leaf:100:$leaf"; do
		IFS=: read -ra node <<<"$node"
		holds tree.json "$NODE $TAKES node(\"${node[0]}\") | .calls == ${node[1]} and
			.lost == 0 and .incomplete == [] and takes(${node[2]}) and
			(i | .median == .min)"
	done
	holds tree.json "$NODE"'length == 15 and node("family recurse recurse recurse").calls == 20'
	# An interrupt is thousands of instructions, and there have been dozens.  The root makes ten
	# calls.  Any others are of preemptions, whose own code is under 100 instructions for each.
	holds tree.json "$NODE"'node("tree") | (.calls + 100 * (.nested - 10 * .calls)) as $most |
		i | .total - 3000 * .min < $most and .share == 100'
	holds tree.json "$NODE"'(node("tree") | i.min) as $root |
		(node("tree outer") | i | .share - 100 * .min / $root | fabs) < 0.2'
	adds_up tree.json

	same "$(jq -sc '.[0] | [keys, (.events.cycles | keys)]' tree.json)" \
		"$(jq -c '[(keys + ["path", "cut", "dropped"] | sort),
			(.events.cycles | keys + ["share", "drift"] | sort)]' alone.json)"
	holds alone.json '.[0] | .format_version == 1 and (.tool_version | test("^[0-9.]+$")) and
		(.kernel | startswith("'"$BASE"'.")) and (.cpu_model | length > 0)'
	"$TOP/tests/lib/flame.py" tree.svg >frames.json
	same "$(jq -c '[.function, .depth]' frames.json)" \
		"$(jq -c '[.function, (.path | length - 1)]' tree.json)"
}

# One of two tasks has the higher stack.  The unused root's indirect call puts probes everywhere.
inside_rivals() {
	measure rivals tree -e instructions __x64_sys_umask subject_tree -- \
		taskset -c 0 bash -c './subject umasks 20000 & ./subject umasks 20000; wait'
}

test_tasks_that_preempt_each_other_get_no_node_of_the_scheduler() {
	APPEND=preempt=full inside inside_rivals
	# It calls nothing itself, so the nested calls show that it was preempted.
	holds rivals.json '.[0] | .calls == 40000 and .nested >= 100'
	holds rivals.json 'map(select(.path | length > 1)) == []'
}

# shellcheck disable=SC2086 # it is a list
inside_syscalls() {
	./callees syscalls 1
	measure alone func -e instructions $SYSCALLS -- ./callees syscalls 100
	measure tree tree -e instructions $SYSCALLS -- ./callees syscalls 100
}

# roots_agree PERCENT [INSTRUCTIONS]: within that part, plus so many for each call of a callee.
roots_agree() {
	local name figure alone

	for name in $SYSCALLS; do
		for figure in median min; do
			alone=$(jq "select(.function == \"$name\").events.instructions.$figure" alone.json)
			jq -c "select(.path == [\"$name\"]) | [.function, \"$figure\", $alone,
				.events.instructions.$figure]" tree.json | tee -a "roots-within-$1"
			holds tree.json "$NODE node(\"$name\") | select(.calls >= 100) |
				($alone * $1 / 100 + ${2:-0} * .nested / .calls) as \$most |
				i.$figure | near($alone; \$most)"
		done
	done
	holds tree.json 'length > 200'
	adds_up tree.json
}

test_five_system_calls_cost_what_they_do_alone() {
	inside inside_syscalls
	# The target is 1%.  But on later kernels a step in a hash chain takes 5 instructions.
	# Which callees take one goes by the build's addresses: on average, a third of them.
	if [ "$BASE" = "$OLDER" ]; then
		roots_agree 1
		holds tree.json 'all(.events.instructions.drift == 0)'
	else
		roots_agree 1 4
		holds tree.json '.[0].events.instructions | .drift > 0 and any(.marks[]; . == "rough")'
	fi
}

slow_test_the_same_on_an_unpatched_kernel() {
	TIMEOUT=1200 on_debian_kernel "SYSCALLS='$SYSCALLS'; $(script_of inside_syscalls measure)"
	# The error goes by the number of interrupts, and so by the host's speed.
	roots_agree 40
	holds tree.json '.[0].events.instructions.marks | any(. == "rough")'
}

inside_change() {
	local work=(subject_work -- bash -c 'scenario work 200')

	measure old tree "${work[@]}"
	echo "$EXTRA" >/sys/module/subject/parameters/extra
	measure new tree "${work[@]}"
}

test_diff_names_the_callee_that_has_a_new_loop() {
	local rounds=40 change='80\.0'

	# On later kernels the root's noise is 114, and the probes can drift by as much against the
	# change.  Each preemption in the node adds 10 to its mean, and nothing to its median.
	[ "$BASE" = "$OLDER" ] || rounds=150 change='(29|3[0-9])[0-9]\.[0-9]'
	with_module "EXTRA=$rounds; $(script_of inside_change measure)"

	cat old.json new.json >both.json
	holds both.json 'map(select(.function == "subject_changed").events.instructions.median) |
		.[1] - .[0] == '$((2 * rounds))
	expect 1 "$BIN/bpfpmu" diff --fail-above 2% old.json new.json
	has "$(sed -n 3p <<<"$out")" "^ +\+$change .* up +subject_changed < subject_work"
	expect 0 "$BIN/bpfpmu" diff --fail-above 2% new.json old.json
}

inside_pairs() {
	./callees syscalls 1
	for run in {1..7}; do
		measure "run$run" tree __x64_sys_openat -- ./callees syscalls 60
	done
}

# Seven runs make 21 pairs.
slow_test_twenty_pairs_of_runs_agree() {
	local old new most=1.005

	# On later kernels the probes' cost drifts.
	[ "$BASE" = "$OLDER" ] || most=1.05
	TIMEOUT=1800 inside inside_pairs
	for old in run?.json; do
		for new in run?.json; do
			"$BIN/bpfpmu" diff --fail-above 2% "$old" "$new"
		done
	done
	head -qn 1 run*.json >roots.json
	holds roots.json "map(.events.instructions.median) | length == 7 and max <= min * $most"
}

inside_user() {
	local run=(-e instructions:u ./awkward:top -- ./awkward branches 20)

	measure all tree --flamegraph all.svg "${run[@]}"
	measure depth tree --depth 1 "${run[@]}"
	measure percent tree --min-percent 10 "${run[@]}"
	measure full tree --max-nodes 2 "${run[@]}"
	bpfpmu tree --folded -o folded "${run[@]}"
	bpfpmu tree -x, -o all.csv "${run[@]}"
	COLUMNS=60 bpfpmu tree --top 1 -o table "${run[@]}"
}

test_a_user_function_and_each_output() {
	local name

	guest "$(script_of inside_user measure)"

	holds all.json "$NODE"'length == 7 and all(.calls == 20 and .cut == 0 and .dropped == 0) and
		(node("top left rounds") | i.total) == 20 * 2004 and
		(node("top right rounds") | i.total) == 20 * 24'
	for name in all depth percent full; do
		adds_up $name.json
		same "$(jq -s '.[0].events[].total' $name.json)" "$(jq -s '.[0].events[].total' all.json)"
	done
	holds depth.json "$NODE"'map(.cut) == [0, 60, 20]'
	has "$(<depth.err)" '80 calls that were cut'
	holds percent.json "$NODE"'map(.cut) == [40, 40, 0]'
	holds full.json "$NODE"'map([.cut, .dropped]) == [[0, 40], [0, 60]]'
	has "$(<full.err)" '100 calls were dropped, past 2 nodes'

	has "$(<folded)" '^\./awkward:top;\./awkward:left;\./awkward:rounds 40080$'
	has "$(<folded)" ';\./awkward:<script>a&b"\\.\\x3bx\\x1b\[2J\\xff\\x2012;\./awkward:rounds 2080$'
	same "$(awk '{ sum += $NF } END { print sum }' folded)" "$(jq -s '.[0].events[].total' all.json)"
	has "$(<all.csv)" '^"./awkward:rounds",20,0,"instructions:u",480,480,24.0,24,24,100.00,.*,24,1.[0-9]+,0,0,".*right;'

	same "$(grep -c '%' table)" 3
	(($(grep '%' table | wc -L) <= 60))
	has "$(<table)" '^\* Its self has callees that were cut, as asked: 80 calls'
	lacks "$(cat table folded all.csv all.json all.svg)" $'\e'

	"$TOP/tests/lib/flame.py" all.svg >frames.json
	holds frames.json 'length == 7 and .[0].width == 1 and
		any(.function == "<script>a&b\"\\\u0027;x\\x1b[2J\\xff 12")'
}

inside_figures() {
	local user=(-e instructions:u ./callees:{top,left,right,rounds})

	measure ramp func -e instructions:u ./callees:rounds -- ./callees ramp 3001
	measure self func --sort self --top 2 "${user[@]}" -- ./callees branches 10
	measure calls func --sort instructions:u.min "${user[@]}" -- ./callees branches 10
	measure hit func subject_changed -- bash -c \
		'echo 5000000 >/sys/module/subject/parameters/extra; scenario work 10'
	measure spared func --exclude-interrupts subject_changed -- bash -c 'scenario work 10'
	measure tasks stat --per-process --sort instructions --top 2 -e cycles,instructions -- \
		bash -c 'cp callees /run/big; ./callees ramp 6000; /run/big ramp 12000; /bin/true'
}

test_medians_interrupts_and_order() {
	inside inside_figures

	holds ramp.json '.[0].events[] | .min == 6 and .max == 6006 and (.median | near(3006; 12)) and
		(.stddev | near(1733; 5)) and (.median_error | near(165; 25))'
	holds self.json 'map(.function[10:]) | length == 2 and .[0] == "rounds"'
	holds calls.json 'map(.function[10:]) == ["top", "left", "right", "rounds"]'
	holds hit.json '.[0].events.instructions.median > 10003000'
	holds spared.json '.[0] | .interrupts_excluded and .events.instructions.min > 10000000'
	# The newest base preempts the kernel, and to func the scheduler is a part of the call.
	if [ "$BASE" = "$OLDER" ]; then
		holds spared.json '.[0].events.instructions.max < 10000500'
	else
		holds spared.json "(.[0].events.instructions.median - 1e7) * 10 <
			$(jq .events.instructions.median hit.json) - 1e7"
	fi
	holds tasks.json 'map(.comm) == ["big", "callees"]'
}

inside_no_pmu() {
	measure func func subject_outer -- bash -c 'scenario outer 20'
	measure tree tree subject_outer -- bash -c 'scenario outer 20'
}

test_with_no_pmu_they_count_time() {
	local name

	PMU=off inside inside_no_pmu
	for name in func tree; do
		has "$(<$name.err)" 'no PMU, so this counts time'
		holds $name.json '.[0] | .calls == 20 and (.events | keys) == ["cpu-clock"] and
			.events."cpu-clock".total > 0'
	done
	holds tree.json 'map(.calls) | sort == [20, 20, 40]'
}

inside_costs() {
	local start calls tool many

	mapfile -t many < <(grep -E '^(tcp|inet|unix|pci|acpi|blk|virt|proc|bpf_prog_|ip|sk|net)[a-z0-9_]*$' \
		/sys/kernel/tracing/available_filter_functions | sort | uniq -u | head -n 3000)
	./callees cost 30 >bare.cost
	measure func func subject_{outer,leaf,six} "${many[@]}" -- ./callees cost 30 >func.cost

	mkfifo /run/notices
	for calls in 5000 50000; do
		start=$SECONDS
		bpfpmu tree -I 1000 --json -o tree.json subject_outer 2>/run/notices &
		tool=$!
		# No polling: its forks are probed too, and all CPUs advance the one clock.
		exec 7</run/notices
		sed '/attached/q' <&7
		echo $((SECONDS - start)) >seconds
		scenario outer $calls
		./callees cost 30 >tree.cost
		sleep 2
		cat /proc/$tool/{status,fdinfo/*} 2>/dev/null | awk '/^VmHWM:/ { sum += $2 }
			/^memlock:/ { sum += $2 / 1024 } END { printf "%d\n", sum }' >$calls.kib
		kill -INT $tool
		cat <&7
		wait $tool
	done
}

# By the host's clock, the start would be as slow as the host.
slow_test_start_cost_and_memory() {
	local bare quarters=5

	# The target is 1.25.  But on later kernels func has trampolines, and a tree has kprobes.
	[ "$BASE" = "$OLDER" ] || quarters=11
	ACCEL=icount inside inside_costs
	grep . ./*.cost ./*.kib seconds
	bare=$(<bare.cost)
	(($(<seconds) <= 30))
	(($(<tree.cost) - bare > 100))
	((4 * ($(<tree.cost) - bare) <= quarters * ($(<func.cost) - bare)))
	(($(<5000.kib) > 1024 && $(<50000.kib) <= $(<5000.kib) + 1024))
	holds tree.json 'map(select(.path == ["subject_outer"]).calls) | add >= 50000'
}

check_all
