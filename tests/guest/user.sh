#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Part: func
# bpfpmu func on user functions: it does them no harm, and a name means its calls.
# shellcheck disable=SC2016 # jq expands its own
. "$(dirname "$0")/../lib/user.sh"

build_programs

programs_run_as_they_do_untraced() {
	"${1:-guest}" ./flow.sh
	cmp flow.plain flow.out
	cmp throw.plain throw.out
	cat shop.plain shop.plain | cmp - shop.out
	cat flow.plain throw.plain shop.plain | cmp - bystander.out
	holds bystander.json 'all(.calls == 0)'
}

tail_calls_and_loops() {
	local n

	for n in 1 2 3 4; do
		row flow ./flow:tail_$n ".calls == 20 and \$i.self == 420 and
			[\$i.min, \$i.max] == [$((105 - 21 * n)), $((105 - 21 * n))]"
	done
	calls flow ./flow:loop 10 ./flow:runs_on 10 ./flow:has_data 10 ./flow:chooses 7 \
		./flow:ping 100 ./flow:pong 100
	row flow ./flow:loop '[$i.min, $i.max] == [201, 201]'
	row flow ./flow:runs_on '$i.max == 4'
	row flow ./flow:chooses '.unmeasured == 0'
	row flow ./flow:ping '$i.max == 401 and .unmeasured > 0 and $i.percent_counted < 100'
	# Its one call through a pointer has no probe where it returns to.
	row flow ./flow:forwards '.calls == 8 and .unmeasured == 1 and $i.min > 20'
}

instructions_that_uprobes_refuse() {
	row flow ./flow:locked '.calls == 10 and [$i.min, $i.max] == [4, 4]'
	holds flow.json 'f("./flow:locked_out") == null'
	has "$(<flow.err)" 'left out ./flow:locked_out: uprobes do not take'
}

longjmp_and_exceptions() {
	holds flow.json 'f("./flow:req_field").events."instructions:u".total as $inner |
		f("./flow:req_parse") | .calls == 100 and .lost + .unfinished == 100 and
		(.events."instructions:u" | .total == 100 * .min and .self == .total - $inner)'
	row flow ./flow:req_fail '.calls == 0 and .lost + .unfinished == 100'
	row throw ./throw:checked '.calls == 5 and .lost + .unfinished == 5'
	calls throw ./throw:catches 10
}

fibers_and_goroutines() {
	calls flow ./flow:step 10
	row flow ./flow:step '.unmeasured == 10 and $i.total == null'
	calls shop ./shop:main.descend 500 ./shop-stripped:main.descend 500 ./shop:main.yields 20 \
		./shop:main.recovers 1
	row shop ./shop:main.yields '.unmeasured == 20'
	row shop ./shop:main.panics '.calls == 0 and .unfinished == 1'
}

names_of_go_and_cxx() {
	calls shop ./shop:main.coldStart 7 ./shop:example.org/shop/ledger.Add 7 \
		'./shop:example.org/shop/ledger.(*Book).Post' 7 ./shop:example.org/shop/ledger.Double 2
	calls throw ./throw:shop::Cart::add 4 './throw:shop::Cart::add(int)' 3 \
		'./throw:shop::Cart::size() const' 1 ./throw:shop::twice 4 \
		'./throw:shop::twice<double>' 1 './throw:shop::Cart::operator<' 1
}

ifuncs_versions_and_aliases() {
	local libc=/run/lib/libc.so.6 signal=/run/lib/libc.so.6:pthread_cond_signal

	build_module release
	cp release/subject.ko .
	guest ./names.sh
	calls libc $libc:memcpy 1000 $libc:strlen 1000 $libc:open 1000 $libc:open64 1000 \
		$libc:pthread_spin_lock 1000 $signal 1000 $signal@@GLIBC_2.3.2 1000 \
		$signal@GLIBC_2.2.5 0
	row libc $libc:open '.aliases == ["open64"]'
	has "$(<libc.err)" 'memcpy is the same code as memmove'
}

copies_and_debug_files() {
	has "$(nm names)" 'scaled\.constprop\.0$'
	has "$(nm names)" 'split\.part\.0$'
	calls copies ./names:scaled 5 ./names:split 15 /run/linked:copies 1 \
		/run/alone/by-id:copies 1 /run/names.debug:scaled 5
	has "$(<copies.err)" 'the start of ./names:split is inlined into copies'
}

what_cannot_be_probed_is_named() {
	has "$(<inlined.err)" 'folded is inlined into copies'
	has "$(<import.err)" 'only calls memcpy, which is in a library'
	has "$(<cold.err)" 'checked.cold cannot be probed: .*never called'
	has "$(<prefix.err)" 'locked_out cannot be probed: uprobes do not take'
	has "$(<vdso.err)" 'time cannot be probed: .*vDSO'
	has "$(<module.err)" 'is the kernel or a module'
}

containers_and_replaced_files() {
	guest ./files.sh
	holds container.json 'length == 2 and all(.calls == 5)'
	holds replaced.json 'length == 2 and all(.calls == 5)'
	cmp shop.plain overwritten.out
	has "$(<overwritten.err)" 'server has changed during the run'
	has "$(<rebuilt.err)" 'server has changed during the run'
}

# Only Debian's kernels run such a program.
a_32_bit_program() {
	gcc -m32 -static -nostdlib "$SOURCES/i386.S" -o i386
	on_debian_kernel '. ./lib.sh; func i386 ./i386:{outer,inner} -- ./i386'
	row i386 ./i386:outer '.calls == 5 and [$i.min, $i.max, $i.self] == [6, 6, 20]'
}

# Three of these boot a guest, and those after each read what it left.
of_flow=(tail_calls_and_loops instructions_that_uprobes_refuse longjmp_and_exceptions
	fibers_and_goroutines names_of_go_and_cxx)
for test in programs_run_as_they_do_untraced "${of_flow[@]}" \
	ifuncs_versions_and_aliases copies_and_debug_files what_cannot_be_probed_is_named \
	containers_and_replaced_files; do
	check "$test" "$test"
done
full || exit 0

check a_32_bit_program a_32_bit_program
# Linux 6.1 attaches one uprobe at a time.
for series in 6.12 6.1; do
	DEBIAN=$series check "programs run as they do untraced, on Debian's $series" \
		programs_run_as_they_do_untraced on_debian_kernel
	for test in "${of_flow[@]}"; do
		check "$test on Debian's $series" "$test"
	done
done
