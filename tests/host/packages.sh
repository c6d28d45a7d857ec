#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Installing what is missing.  apt is the real one, in a root of its own and with no dpkg.
. "$(dirname "$0")/../lib/suite.sh"

# program NAME COMMAND
program() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# A machine that has next to nothing.
start() {
	local tool

	rm -rf "$WORK/root"
	mkdir -p "$WORK/root"/{bin,scripts/build}
	cd "$WORK/root"
	cp "$TOP/scripts/lib.sh" scripts
	cp "$TOP/scripts/build/deps.sh" scripts/build
	for tool in dirname env grep mkdir nproc realpath sleep tail; do
		ln -s "$(command -v $tool)" bin
	done
}

deps() {
	PATH=$WORK/root/bin scripts/build/deps.sh "$@"
}

# start_with_apt FIELD: its archive has all that is missing, and bison has that field.
start_with_apt() {
	local package

	start
	mkdir -p archive etc/apt/{apt.conf,preferences}.d var/{lib,cache,log}/apt
	OS_RELEASE=/dev/null expect 1 deps test-full
	echo >archive/any.deb
	for package in $(grep -oP 'Debian has in \K.*' <<<"$err") dpkg-dev; do
		printf '%s\n' "Package: $package" 'Version: 1' 'Architecture: all' \
			'Filename: any.deb' 'Size: 1' "SHA256: $(digest <archive/any.deb)"
		[ "$package" != bison ] || echo "$1"
		echo
	done >archive/Packages
	echo "deb [trusted=yes] file:$PWD/archive ./" >etc/apt/sources.list
	printf '%s\n' 'Package: busybox' 'Status: install ok installed' 'Version: 1' \
		'Architecture: all' >status
	printf '%s;\n' "Dir \"$PWD\"" "Dir::State::Status \"$PWD/status\"" 'APT::Get::Simulate "true"' \
		'Dir::Bin::dpkg "/bin/false"' "APT::Sandbox::User \"$(id -un)\"" >apt.conf

	program apt-get "PATH=/usr/bin:/bin APT_CONFIG=$PWD/apt.conf exec apt-get \"\$@\""
	program id 'echo 0'
}

test_what_is_missing_is_installed() {
	start_with_apt 'Priority: optional'
	deps test-full
	has "$(<build/logs/packages.log)" '^Inst bison '
	lacks "$(<build/logs/packages.log)" busybox
}

test_no_package_is_removed_to_make_room() {
	start_with_apt 'Conflicts: busybox'
	expect 1 deps test-full
	has "$err" 'remove is disabled'
}

test_another_distribution_is_told_what_is_missing() {
	start
	program apt-get 'echo >called'
	program id 'echo 0'
	printf '%s\n' ID=ubuntu ID_LIKE=debian >os-release
	OS_RELEASE=$PWD/os-release expect 1 deps
	has "$err" '^ +pahole, which Debian has in dwarves$'
	[ ! -e called ]
}

test_the_tool_alone_needs_less() {
	start
	OS_RELEASE=/dev/null expect 1 deps tool
	has "$err" 'libdw-dev$'
	lacks "$err" 'bison|dwarves|meson|seabios'
}

test_missing_packages_are_listed() {
	start
	# As a user who has no sudo.
	program apt-get false
	program id 'echo 1000'
	expect 1 deps
	has "$err" 'As root, run: apt-get install .* bison '
}

export LC_ALL=C
check_all
