#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of a tarball of this base's Linux.  If there is none, fetch Debian's, and
# failing that the release from kernel.org.
. "$(dirname "$0")/../lib.sh"

installed=/usr/src/linux-source-$BASE.tar.xz
tarball=$BUILD/sources/linux-$BASE.tar.xz
scratch=$BUILD/sources/fetching-$BASE

releases=${LINUX_MIRROR:-https://cdn.kernel.org/pub/linux/kernel}
keys=${LINUX_KEYS:-https://git.kernel.org/pub/scm/docs/kernel/pgpkeys.git/plain/keys}
# Greg Kroah-Hartman and Linus Torvalds.  Neither of those servers need be trusted.
signers=(647F28654894E3BD457199BE38DBBDC86092693E ABAF11C65A2970B130ABE3C479BE3E4300411886)

download_package() {
	local apt=(private_apt "$scratch")

	on_debian || return 1
	[ "$BASE" != "$NEWEST" ] || apt=(suite_apt "$NEWEST_DEBIAN_SUITE" "$scratch")
	# Repositories of third parties may be out of reach.
	"${apt[@]}" update || true
	"${apt[@]}" download "linux-source-$BASE"
}

download_release() {
	local version=$OLDER_TESTED name signer

	[ "$BASE" = "$OLDER" ] || version=$NEWEST_TESTED
	name=$releases/v${BASE%.*}.x/linux-${version%.0}.tar
	curl -fsSL -o linux.sign "$name.sign" -o linux.tar.xz "$name.xz" --fail-early ||
		die "there is no package linux-source-$BASE, and $name.xz cannot be fetched" \
			"Set LINUX_MIRROR= to a mirror of kernel.org, or LINUX= to a source of your own."
	for signer in "${signers[@]}"; do
		curl -fsSL "$keys/${signer: -16}.asc" | gpg --homedir . --batch --dearmor >>keys.gpg ||
			die "the key $signer cannot be fetched from $keys" \
				"Set LINUX_KEYS= to the URL of a directory that has ${signer: -16}.asc."
	done

	if ! xz -dc linux.tar.xz | gpgv --homedir . --keyring ./keys.gpg --status-fd 1 linux.sign - >status ||
	   ! grep -qxFf <(printf '%s\n' "${signers[@]}") <(awk '$2 == "VALIDSIG" { print $NF }' status); then
		die "$name.xz is not signed by Linux's maintainers" "Try another LINUX_MIRROR=."
	fi
	# An older release has a good signature too.
	[ "$(source_version linux.tar.xz)" = "$version" ] ||
		die "$name.xz is not Linux $version" "Try another LINUX_MIRROR=."
}

fetch() {
	rm -rf "$scratch"
	mkdir -p "${scratch%/*}"
	mkdir -m 700 "$scratch"
	cd "$scratch"
	if download_package; then
		dpkg-deb --fsys-tarfile ./*.deb | tar -xO "./usr/src/${installed##*/}" >linux.tar.xz
	else
		download_release
	fi
	mv linux.tar.xz "$tarball"
	rm -rf "$scratch"
}

if [ -e "$installed" ]; then
	tarball=$installed
else
	lock_build
	[ -e "$tarball" ] || step "fetch-$BASE" "Fetching Linux $BASE" fetch
fi
echo "$tarball"
