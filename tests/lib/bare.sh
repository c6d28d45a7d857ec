# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A bare Debian, in which a new user with sudo has a clone of what is committed.
# It needs root, for debootstrap.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

root=$WORK/root
home=$root/home/user

# In namespaces of its own, so that no mount and no process outlives it.
in_root() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare --mount --pid --fork sh -ec 'mount -t proc proc "$0/proc"
		exec chroot "$0" env -i PATH=/usr/sbin:/usr/bin "$@"' "$root" "$@"
}

# as_user COMMAND: in the clone.  ccache keeps the objects of each locale apart.
as_user() {
	in_root su - user -c "${LANG:+export LANG=$LANG; }cd bpf-pmu && $1"
}

# bare_debian SUITE
bare_debian() {
	[ "$(id -u)" = 0 ] || die "debootstrap needs root" "Run this suite as root."
	/usr/sbin/debootstrap --variant=minbase --include=git,make,sudo "$1" "$root" \
		"$(debian_archive Debian)"
	echo "deb $(debian_archive Debian-Security) $1-security main" >>"$root/etc/apt/sources.list"
	cp /etc/hosts "$root/etc"

	in_root useradd --create-home --shell /bin/bash user
	echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
	git clone -q "file://$TOP" "$home/bpf-pmu"
	in_root chown -R user: /home/user
}

# Without the numbers, of which some vary.
shape() {
	sed -E 's/^ +//; s/0x[0-9a-f]+|[0-9][0-9.]*/N/g; s/ +/ /g; /^$/d'
}

make_run_ends_as_shown() {
	expect 0 as_user 'make run'
	diff <(sed -n '/^    \$ bpfpmu func/,/^[^ ]/s/^    //p' "$TOP/README.rst" | shape) \
		<(sed -n '/^\$ bpfpmu func/,$p' <<<"$out" | shape)
}
