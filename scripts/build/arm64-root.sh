#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's arm64 packages, as the guest's root and the cross compiler's.
# Nothing of theirs runs on the host, so this needs neither root nor qemu-user.
export ARCH=arm64
. "$(dirname "$0")/../lib.sh"

packages=(base-files bash coreutils dash debianutils findutils grep mawk mount sed util-linux
	libc6-dev libdw-dev libelf-dev libiberty-dev libjansson-dev libtraceevent-dev libzstd-dev
	zlib1g-dev)

unpack_packages() {
	local apt=$OUT/apt package link
	# With an empty status, apt takes all that they depend on.
	local options=(-o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o "Dir::State::Status=$apt/status" -o "Dir::State::Extended_States=$apt/extended")

	rm -rf "$apt" "$GUEST_ROOT"
	mkdir -p "$apt" "$GUEST_ROOT"
	touch "$apt/status"
	# Repositories of third parties often have one architecture.
	private_apt "$apt" "${options[@]}" update || true
	private_apt "$apt" "${options[@]}" install -y --download-only --no-install-recommends \
		"${packages[@]}"
	for package in "$apt"/cache/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -xC "$GUEST_ROOT" --no-same-owner --keep-directory-symlink
	done
	rm -rf "$apt"

	# The linker would follow these out to the host's files.
	find "$GUEST_ROOT" -lname '/*' -name '*.so' | while read -r link; do
		ln -sfr "$GUEST_ROOT$(readlink "$link")" "$link"
	done

	# What the packages' scripts would have done.
	ln -sf mawk "$GUEST_ROOT/usr/bin/awk"
	ln -sf which.debianutils "$GUEST_ROOT/usr/bin/which"
}

lock_build
key=$(digest <<<"${packages[*]}")
if ! is_stamped "$OUT/root.stamp" "$key"; then
	on_debian ||
		die "the arm64 guest is made of Debian's packages, and this is not Debian" \
			"Use ARCH=arm64 on Debian, or in a Debian container."
	rm -f "$OUT/root.stamp"
	step arm64-root "Unpacking Debian's arm64 packages" unpack_packages
	echo "$key" >"$OUT/root.stamp"
fi
