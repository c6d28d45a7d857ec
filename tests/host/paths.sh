#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whatever a path is called, it is not run, and nothing outside build/ is removed.
# shellcheck disable=SC2016,SC2088 # these names must not be expanded
. "$(dirname "$0")/../lib/suite.sh"

# Taken apart in any way, each still names something in the scratch directory.
odd=('my work' 'my  work' $'my\nwork' 'my*' 'my;touch ran' 'my$(touch ran)'
	'my`touch ran`' 'my$(shell touch ran)' "my'work" 'my"work' 'my#work' 'my\work')

# start NAME: a checkout of that name, in which nothing is installed or compiled.
start() {
	rm -rf "${WORK:?}/home"
	mkdir -p "$WORK/home"/{my/build/bin,work/build/bin,"$1"}
	cd "$WORK/home"
	touch {my,work}/build/bin/mine
	cp -a "$TOP"/{Makefile,scripts} "$1"
	mkdir -p "$1"/{qemu,build/{bin,linux,obj,qemu/{obj,src}}}
	ln -sf /bin/true "$1/scripts/build/deps.sh"
	ln -sf /bin/true "$1/scripts/build/qemu.sh"
	touch "$1"/{qemu/qemu-pmu,build/lock}
	cp /bin/true "$1/build/qemu/obj/qemu-system-x86_64"
}

listing() {
	find "$WORK/home" | sort
}

test_clean_removes_only_what_was_compiled() {
	local name wanted

	for name in "${odd[@]}"; do
		start "$name"
		rm -r "$name"/build/{bin,obj,qemu/obj}
		wanted=$(listing)
		mkdir "$name"/build/{bin,obj,qemu/obj}
		make -C "$name" clean
		same "$(listing)" "$wanted"
		mkdir "$name/build/bin"
		make -f "$name/Makefile" clean
		same "$(listing)" "$wanted"
	done
}

test_clean_follows_no_link() {
	start checkout
	rm -r checkout/build/{bin,qemu}
	mkdir work/obj
	ln -s ../../my/build/bin checkout/build/bin
	ln -s ../../../my checkout/build/obj/release
	ln -s ../../work checkout/build/qemu
	make -C checkout clean TOP="$PWD/my/" BUILD="$PWD/my/build"
	ls -d my/build/bin/mine work/obj
}

test_build_may_be_a_link_but_not_to_the_users_files() {
	start checkout
	rm -r checkout/build
	ln -s ../my/build checkout/build
	expect 2 make -C checkout clean
	has "$err" 'not an empty directory'
	rm -r my/build/bin

	make -C checkout clean
	mkdir my/build/bin
	make -C checkout clean
	[ ! -e my/build/bin ]
}

test_nothing_is_built_under_an_odd_path() {
	local name before

	for name in "${odd[@]}"; do
		start "$name"
		before=$(listing)
		expect 2 make -C "$name" tree
		has "$err" 'Move the checkout'
		same "$(listing)" "$before"
	done
}

test_variables_are_taken_as_typed() {
	local name

	start checkout
	for name in "${odd[@]}"; do
		make -f checkout/Makefile install-emulator DESTDIR="stage/$name" PREFIX="/$name"
		[ -x "stage/$name/$name/bin/qemu-pmu" ]
		expect 2 make -f checkout/Makefile tree LINUX="no/$name"
		[[ $err = *"no Linux source at no/$name"* ]]
	done
	same "$(find . -name ran)" ""
}

test_a_doubtful_place_to_install_is_refused() {
	local before

	start checkout
	# With this, a place that is let through by mistake gets nothing.
	ln -sf /bin/false checkout/scripts/build/qemu.sh
	before=$(listing)
	expect 2 make -f checkout/Makefile install-emulator PREFIX=
	has "$err" 'PREFIX is empty'
	expect 2 make -f checkout/Makefile install-emulator DESTDIR=stage PREFIX=/../my
	has "$err" 'out of DESTDIR'
	expect 2 make -f checkout/Makefile install-emulator 'DESTDIR=~nobody-here/stage'
	has "$err" 'did not expand'
	same "$(listing)" "$before"
}

test_the_users_kernel_settings_do_not_reach_kbuild() {
	expect 0 env O=mine KBUILD_OUTPUT=mine KCONFIG_CONFIG=mine DESTDIR=mine GIT_DIR=mine \
		bash -c '. "$0/scripts/lib.sh"; env' "$TOP"
	lacks "$out" '=mine$'
}

check_all
