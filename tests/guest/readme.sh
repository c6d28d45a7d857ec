#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# The README's first command, as a new user with sudo types it on a bare Debian 12.
# It runs what is committed, and needs root, for debootstrap.
. "$(dirname "$0")/../lib/suite.sh"

root=$WORK/root

# In namespaces of its own, so that no mount and no process outlives it.
in_root() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare --mount --pid --fork sh -ec 'mount -t proc proc "$0/proc"
		exec chroot "$0" env -i PATH=/usr/sbin:/usr/bin "$@"' "$root" "$@"
}

bare_debian() {
	[ "$(id -u)" = 0 ] || die "debootstrap needs root" "Run this suite as root."
	/usr/sbin/debootstrap --variant=minbase --include=git,make,sudo bookworm "$root" \
		"$(debian_archive Debian)"
	echo "deb $(debian_archive Debian-Security) bookworm-security main" \
		>>"$root/etc/apt/sources.list"
	cp /etc/hosts "$root/etc"

	in_root useradd --create-home user
	echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
	git clone -q "file://$TOP" "$root/home/user/bpf-pmu"

	# The one thing that a new user lacks: with it this takes minutes.
	mkdir -p "$root/home/user/.cache/bpf-pmu"
	cp -r "$CCACHE_DIR" "$root/home/user/.cache/bpf-pmu/ccache"
	in_root chown -R user: /home/user
}

# Without the numbers, of which some vary.
shape() {
	sed -E 's/^ +//; s/0x[0-9a-f]+|[0-9][0-9.]*/N/g; s/ +/ /g; /^$/d'
}

make_run_ends_as_shown() {
	# ccache keeps the objects of each locale apart.
	expect 0 in_root su - user -c "cd bpf-pmu && ${LANG:+LANG=$LANG} make run"
	diff <(sed -n '/^    \$ bpfpmu func/,/^[^ ]/s/^    //p' "$TOP/README.rst" | shape) \
		<(sed -n '/^\$ bpfpmu func/,$p' <<<"$out" | shape)
}

check "a bare Debian" bare_debian
check "make run ends as the README shows" make_run_ends_as_shown
rm -rf --one-file-system "$root"
