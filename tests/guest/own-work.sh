#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# A user's own settings, modules, changes and tools in the guest.
# shellcheck disable=SC2016 # jq expands its own
. "$(dirname "$0")/../lib/tool.sh"
. "$TOP/tests/lib/change.sh"

our_make() {
	make -s -f "$TOP/Makefile" "$@"
}

test_a_module() {
	cp -r "$TOP/tests/guest/workloads/module" mine
	expect 0 our_make guest MODULE=mine CMD='
		bpfpmu func --json -o func.json subject_leaf -- \
			sh -c "echo 5 >/sys/module/subject/parameters/leaf"
		bpfpmu why --shallow --json -o why.json look_up -- \
			sh -c "for i in 1 2 3; do
				echo 1 >/sys/module/errors/parameters/changed; done; true"'

	holds func.json '.[0].calls == 5'
	holds why.json 'any(.decided | (.file // "" | endswith("errors.c")) and
		(.source | endswith("/* cause: changed */")))'
}

test_a_module_that_will_not_do() {
	mkdir empty refuses
	expect 2 our_make guest MODULE=empty CMD=true
	has "$err" 'empty has no Kbuild and no Makefile'

	echo 'obj-m := refuses.o' >refuses/Makefile
	printf '%s\n' '#include <linux/module.h>' 'static int start(void) { return -ENODEV; }' \
		'module_init(start);' 'MODULE_LICENSE("GPL");' >refuses/refuses.c
	expect 2 our_make guest MODULE=refuses CMD='echo ran'
	has "$err" 'refuses.ko does not load'
	lacks "$out" ran
}

test_settings_that_do_not_take() {
	printf '%s\n' CONFIG_EXT4_FS=y CONFIG_NO_SUCH_THING=y CONFIG_SMP=y >lost
	expect 2 our_make image CONFIG=lost
	has "$err" 'CONFIG_EXT4_FS=y'
	has "$err" 'CONFIG_NO_SUCH_THING=y'
	lacks "$err" 'CONFIG_SMP=y'

	echo 'EXT4_FS=y' >odd
	expect 2 our_make image CONFIG=odd
	has "$err" 'odd has lines that are not settings'
	expect 2 our_make image CONFIG=absent
	has "$err" 'there is no file absent'
}

# As an editor on Windows would save it.
test_settings_that_take() {
	printf '\xef\xbb\xbfCONFIG_DEFAULT_HOSTNAME = "mine" \r\n\r\n# mine\r\nCONFIG_EXT4_FS=n' \
		>mine.config
	expect 0 our_make guest CONFIG=mine.config CMD='uname -n'
	same "$out" mine
	expect 0 our_make guest CMD='uname -n'
	same "$out" '(none)'
}

# Print a commit of the tree that has the change.  No file of the tree, and no ref, is touched.
commit_with_nops() {
	local -x GIT_INDEX_FILE=$WORK/index
	local blob

	blob=$(linux_git show HEAD:fs/open.c | sed "$ADD_NOPS" | linux_git hash-object -w --stdin)
	linux_git read-tree HEAD
	linux_git update-index --cacheinfo "100644,$blob,fs/open.c"
	linux_git -c user.name=test -c user.email=test@example.invalid \
		commit-tree -p HEAD -m nops "$(linux_git write-tree)"
}

test_compare_names_the_changed_function() {
	local before

	before=$(linux_git status --porcelain; linux_git rev-parse HEAD)
	expect 2 our_make compare NEW="$(commit_with_nops)" DIFF_OPTIONS='--fail-above 2%' \
		TREE_OPTIONS='-e instructions' FUNC=__x64_sys_openat CMD="$OPENS"
	names_the_change "$out"
	has "$err" '__x64_sys_openat has risen by more than 2%'
	same "$(linux_git status --porcelain; linux_git rev-parse HEAD)" "$before"

	# The file itself, and what has the version.
	(($(grep -c '^ *CC ' "$BUILD/logs/kernel-release$SUFFIX.log") < 15))
}

# The guest gets a tenth of the time for as long as the command runs.
test_compare_is_steady_on_a_busy_host() {
	local group part=100

	# On later kernels the noise has the probes' drift.  Preemption would make it a third.
	[ "$BASE" = "$OLDER" ] || part=10
	setsid make -s -f "$TOP/Makefile" compare OLD=HEAD NEW=HEAD FUNC=__x64_sys_openat \
		CMD=": >running; $OPENS; rm running" TREE_OPTIONS='-e instructions' \
		DIFF_OPTIONS=--json >steady.json &
	group=$!
	while sleep 0.001 && kill -0 $group 2>/dev/null; do
		[ -e running ] || continue
		kill -STOP -- -$group
		sleep 0.02
		kill -CONT -- -$group
	done
	wait $group

	holds steady.json 'map(select(.figure != "self")) | length == 1 and
		(.[0] | .figure == "median" and .noise < .old / '"$part)"
}

test_compare_refuses_before_it_builds() {
	expect 2 our_make compare CMD=true
	has "$err" 'FUNC= must name'
	expect 2 our_make compare FUNC=f
	has "$err" 'CMD= must give'
	expect 2 our_make compare FUNC=f CMD=true OLD=no-such-commit
	has "$err" 'OLD=no-such-commit is not a revision of build/linux'
	expect 2 our_make compare FUNC=f CMD=true OLD=HEAD TREE_OPTIONS=--no-such-option
	has "$err" 'no option --no-such-option'
	lacks "$err" 'kernel of'
}

# The program is that of the sample, which runs once for each write.
profile_the_sample() {
	pmu_write_cycles -- sh -c 'touch /run/ready; exec sleep 600' &
	until [ -e /run/ready ]; do sleep 0.1; done
	bpftool -j prog profile name on_write instructions >profile.json &
	until [ "$(bpftool link | grep -c ': tracing')" = 2 ]; do kill -0 $!; done
	dd if=/dev/zero of=/dev/null count=1000 status=none
	kill -INT $!
	wait $!
}

test_bpftool_profiles_a_program() {
	expect 0 our_make guest CMD="$(script_of profile_the_sample)"
	holds profile.json '.[0][0] | .run_cnt >= 1000 and (.value / .run_cnt | . > 100 and . < 1000)'
}

# watch_with TOOL READY COMMAND...: run the command once BCC's tool has printed READY.
watch_with() {
	local pid

	PYTHONUNBUFFERED=1 env --default-signal=INT "$1-bpfcc" >"$1.txt" 2>"$1.err" &
	pid=$!
	until grep -qs "$2" "$1.txt"; do
		kill -0 $pid || { tail "$1.err"; return 1; }
		sleep 1
	done
	"${@:3}"
	sleep 2
	kill -INT $pid
	wait $pid
}

use_bccs_tools() {
	runqlen-bpfcc 1 1 >runqlen.txt 2>runqlen.err
	watch_with execsnoop PCOMM /bin/echo watched
	truncate -s 1M /run/disk
	losetup /dev/loop0 /run/disk
	watch_with biolatency Tracing dd if=/dev/loop0 of=/dev/null iflag=direct count=20
}

# Case 96.  Debian 12's BCC is from 2022, and follows the kernel's headers and private functions.
test_with_our_settings_bccs_tools_run() {
	expect 0 our_make guest CONFIG="$TOP/configs/bcc.config" \
		CMD="$(script_of use_bccs_tools watch_with)"
	has "$(<runqlen.txt)" '^ +0 +: [1-9]'
	has "$(<execsnoop.txt)" '^echo .* /bin/echo watched$'
	same "$(awk '$2 == "->" { calls += $5 } END { print calls }' biolatency.txt)" 20
}

[ "$BASE" = "$OLDER" ] || unset -f test_with_our_settings_bccs_tools_run
check_all
# Later suites boot whichever kernel was built last.
"$TOP/scripts/build/kernel.sh" >/dev/null
