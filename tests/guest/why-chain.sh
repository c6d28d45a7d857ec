#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: tree
# bpfpmu why from a system call's name: the chain of calls, and the line of the deepest cause.
# shellcheck disable=SC2016,SC2317 # the guest and jq expand their own, and the guest runs them
. "$(dirname "$0")/../lib/why.sh"

build_module release
cp release/errors.ko .

WAYS=(cleanup changed handled refused null out argument move spilled clone unprobed stored)

# fail TIMES WAY...: in the ways of module/errors.c, each in a task of that name.
fail() {
	local way i

	for way in "${@:2}"; do
		(
			printf %s "$way" >/proc/self/comm
			for ((i = 0; i < $1; i++)); do
				((!i)) || sleep 0.5
				echo 1 2>/dev/null >"/sys/module/errors/parameters/$way" || true
			done
		)
	done
}

# found FILE WAY...: each has its own line for a verdict, and no other.
found() {
	local way

	for way in "${@:2}"; do
		holds "$1" "map(select(.comm == \"$way\").decided.source // empty) |
			length > 0 and all(endswith(\"/* cause: $way */\"))"
	done
}

# ends FILE WAY END: how each of its chains goes on from the module's run().
ends() {
	holds "$1" "map(select(.comm == \"$2\").chain |
		map(\"\\(.function)=\\(.returned // .wrote)\") | join(\" \")) |
		length > 0 and all(test(\"^__x64_sys_write=.* run=[A-Z]+ $3\$\"))"
}

chains_are_whole() {
	ends "$1" cleanup 'fail_cleanup=EINVAL'
	ends "$1" changed 'fail_changed=ENODEV look_up=ENOENT'
	ends "$1" handled 'fail_handled=ENOENT'
	ends "$1" refused 'fail_refused=EPERM is_allowed=false'
	ends "$1" null 'fail_null=ESRCH find=NULL'
	ends "$1" out 'fail_out=EBUSY report=EBUSY'
	ends "$1" clone 'fail_clone=EXDEV cloned.(constprop|isra).[0-9a-z.]+=EXDEV'
	ends "$1" unprobed 'fail_unprobed=ENXIO unprobed=ENXIO'
	holds "$1" 'map(select(.comm == "stored")) | length > 0 and all(has("decided") | not)'
}

inside_ways() {
	insmod errors.ko
	export -f fail
	bpfpmu why --json --source -o ways.json write -- bash -c 'echo $$ >shell; fail "$@"' - "$@"
}

test_each_way_of_failing() {
	guest "set -- 2 ${WAYS[*]}; $(script_of inside_ways fail) \"\$@\""
	chains_are_whole ways.json
	found ways.json cleanup changed handled refused null out argument move spilled clone unprobed

	holds ways.json "(map(.count) | add) == 24 and all(.pid == .tid and .pid > $(<shell))"
	holds ways.json 'map(select(.comm == "refused" and .decided))[0] | .method == "lbr" and
		.chain[-1].arguments == { count: "-5000", mood: "CROSS", name: "NULL", strict: "true" } and
		(.chain[-2] | .module == "errors" and .call.source == .tested.source and
			(.call.source | startswith("if (!is_allowed("))) and
		(.decided | (.context | map(.line)) == [range(.line - 3; .line + 4)] and
			(.context[3].text | startswith("        if (count < 0")))'
}

# The first failure has its chain, and a later one its line.  A kprobe needs code that ftrace has.
test_without_an_lbr() {
	PMU=off guest "set -- 4 ${WAYS[*]}; $(script_of inside_ways fail) \"\$@\""
	chains_are_whole ways.json
	found ways.json cleanup changed handled refused null out argument move spilled clone

	holds ways.json '(map(.count) | add) == 48 and all(.branches == [])'
	holds ways.json 'map(select(.comm == "null")) |
		all(.method == if .decided then "kprobes" else "calls" end) and
		any(.decided == null and (.candidates | length) == 2)'
	holds ways.json 'map(select(.comm == "unprobed")) |
		all(.decided == null and (.passed_on.source | contains("unprobed()")))'
}

# Case 76.  The module has no probes, and our programs have no symbols.
inside_late_module() {
	echo 1 >/proc/sys/net/core/bpf_jit_harden
	export -f fail
	bpfpmu why --source --branches any -o late.txt --errno EPERM '__x64_sys_write*' -- \
		bash -c 'insmod errors.ko; fail 3 refused'
	rmmod errors
}

test_a_module_that_is_loaded_later() {
	guest "$(script_of inside_late_module fail)"
	cat late.txt
	has "$(<late.txt)" '^__x64_sys_write: 3 of [0-9]+ calls failed with EPERM$'
	has "$(<late.txt)" '^the others: 0 of 0 calls failed'
	has "$(<late.txt)" '^  fail_refused \[errors\] +EPERM'
	has "$(<late.txt)" '^    > +[0-9]+ +if \(!is_allowed\('
	has "$(<late.txt)" '^  fail_refused\+0x[0-9a-f]+ \[errors\] +-> is_allowed\+0x0 \[errors\]'
	lacks "$(<late.txt)" 'no name'
}

test_the_corpus() {
	score once 1 0
	scores once 90 85
}

slow_test_the_corpus_without_an_lbr() {
	PMU=off score repeated 10 500
	scores repeated 90 80
}

# Case 32.
inside_many() {
	bpfpmu why -I 10 -x, -o many.csv "$@" dup3 -- sh -c './subject dups 20000 & ./subject dups 20000; wait'
	bpfpmu why -I 10 -o many.txt "$@" dup3 -- sh -c './subject dups 20000 & ./subject dups 20000; wait'
}

many_failures() {
	guest "$(script_of inside_many) $*"
	same "$(awk -F, '{ sum += $4 } END { print sum }' many.csv)" 40000
	same "$(awk '/calls failed/ { sum += $2; odd += $2 != $4 } END { print sum, odd }' many.txt)" '40000 0'
	lacks "$(cat many.csv many.txt)" incomplete
}

test_every_failure_is_counted() {
	many_failures --shallow
}

slow_test_every_failure_is_counted_with_callees() {
	many_failures
}

# instructions NAME COMMAND...: the kernel's, for 1,000 more opens of a path that is 20 deep.
instructions() {
	"${@:2}" sh -c 'for count in 100 1100; do
		perf stat -x, -e instructions:k ./subject opens $count 2>&1; done' >"$1.csv"
}

inside_costs() {
	instructions alone env
	instructions shallow bpfpmu why -o /dev/null --shallow openat --
	instructions other bpfpmu why -o /dev/null umask --
	instructions deep bpfpmu why -o /dev/null openat --
}

# The manual has these figures.
slow_test_what_it_adds_to_a_call_that_succeeds() {
	local name

	ACCEL=icount APPEND=mitigations=off guest "$(script_of inside_costs instructions)"
	for name in alone shallow other deep; do
		awk -F, -v name=$name '{ count[NR] = $1 }
			END { printf "{\"%s\": %d}\n", name, (count[2] - count[1]) / 1000 }' $name.csv
	done | tee costs.json
	holds costs.json 'add | .shallow > .alone and .shallow < .alone + 6000 and
		.other > .shallow and .other < .alone * 30 and .deep > .other and .deep < .alone * 250'
}

check_all
