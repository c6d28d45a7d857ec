#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The host's files, as a guest has them: what it can change, and when each side sees it.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/suite.sh"

# As for a user, although this directory is the suite's.
# shellcheck disable=SC2031 # guest() sets it only for itself
export GUEST_RM=0

start_in() {
	mkdir -p "$WORK/$1"
	cd "$WORK/$1"
}

test_a_slip_removes_nothing() {
	start_in 'my home'
	mkdir -p .ssh '.a b' project/.git empty
	echo mine | tee .ssh/key '.a b/c' .profile project/.git/HEAD notes notes.old draft
	ln -s notes link
	cp -a . "$WORK/before"

	expect 0 guest 'rm -rf .[a-z]* *; find . -delete; mv draft notes; mv .ssh ssh
		echo lost | tee .ssh/key .profile ".a b/c"
		mv project moved && rm -rf moved; mv moved project
		echo mine >new && mv new draft; rm draft
		true'
	diff -r --no-dereference "$WORK/before" .
	has "$err" 'Kept .*GUEST_RM=1'
}

test_a_command_leaves_and_removes_its_own_files() {
	start_in own
	mkdir results
	echo old | tee output edited
	printf PERFILE2 | tee perf.data perf.data.old

	guest 'set -e
		echo new >output; echo new >results/first; sed -i s/old/new/ edited
		mkdir -p scratch/deep; touch scratch/deep/file; ln -s file scratch/link
		mv scratch other; rm -r other
		rm perf.data.old; mv perf.data perf.data.old'
	same "$(cat output results/first edited)" $'new\nnew\nnew'
	same "$(echo *)" "edited output perf.data.old results"
}

slow_test_removing_can_be_allowed() {
	start_in allowed
	touch .hidden plain
	GUEST_RM=1 guest 'rm .hidden plain'
	same "$(ls -A)" ""
}

test_the_root_is_read_only() {
	cd /
	# The guest has a /tmp of its own, where the checkout may be.
	guest "! touch /var/tmp/probe && ! touch /../var/tmp/probe && ! grep '^cwd ' /proc/mounts"
}

test_the_hosts_kernel_is_not_shared() {
	cd /sys/kernel
	expect 1 guest true
	has "$err" 'from another directory'
}

test_each_side_sees_the_others_writes_at_once() {
	local host

	start_in live/here
	echo first >log
	echo 'echo old' | tee script ../script
	chmod +x script ../script
	{
		until [ -e ready ]; do sleep 0.1; done
		echo host >>log
		echo 'echo newer' | tee script ../script
		touch go
	} &
	host=$!
	# shellcheck disable=SC2064 # the variable is gone by then
	trap "kill $host 2>/dev/null || true" EXIT

	expect 125 guest 'cat log; ./script; ../script; touch ready
		until [ -e go ]; do sleep 0.1; done
		echo guest >>log; ./script >ran; ../script >>ran
		exec 3>open; echo written >&3; echo c >/proc/sysrq-trigger'
	same "$(<log)" $'first\nhost\nguest'
	same "$(<ran)" $'newer\nnewer'
	same "$(<open)" written
}

check_all
