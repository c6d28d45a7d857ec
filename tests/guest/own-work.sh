#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# A user's own settings and modules in the guest.
# shellcheck disable=SC2016 # jq expands its own
. "$(dirname "$0")/../lib/tool.sh"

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

check_all
