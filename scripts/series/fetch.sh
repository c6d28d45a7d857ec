#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of a tarball of this base's Linux.  If there is none, fetch Debian's, and
# failing that the release from kernel.org.
. "$(dirname "$0")/../lib.sh"

installed=/usr/src/linux-source-$BASE.tar.xz
tarball=$BUILD/sources/linux-$BASE.tar.xz
scratch=$BUILD/sources/fetching-$BASE
debian_keys=/usr/share/keyrings/debian-archive-keyring.gpg

releases=${LINUX_MIRROR:-https://cdn.kernel.org/pub/linux/kernel}
keys=${LINUX_KEYS:-https://git.kernel.org/pub/scm/docs/kernel/pgpkeys.git/plain/keys}
# Greg Kroah-Hartman and Linus Torvalds.  Neither of those servers need be trusted.
signers=(647F28654894E3BD457199BE38DBBDC86092693E ABAF11C65A2970B130ABE3C479BE3E4300411886)

# The user's mirrors of Debian, asked for the suite that has the newest base.
debian_sources() {
	# shellcheck disable=SC2016 # apt expands them
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 'Component: main' |
		awk '$1 ~ /^(bookworm|trixie|forky|sid|testing|(old|un)?stable)$/ && !seen[$2]++ { print $2 }' |
		while read -r mirror; do
			echo "deb [signed-by=$debian_keys] $mirror $NEWEST_DEBIAN_SUITE main"
		done
}

download_package() {
	local options=()

	command -v apt-get >/dev/null || return 1
	if [ "$BASE" = "$NEWEST" ]; then
		debian_sources >sources.list
		options=(-o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-)
	fi
	# Repositories of third parties may be out of reach.
	private_apt "$scratch" "${options[@]}" update || true
	private_apt "$scratch" "${options[@]}" download "linux-source-$BASE"
}

download_release() {
	local version=$OLDER_TESTED name signer

	[ "$BASE" = "$OLDER" ] || version=$NEWEST_TESTED
	name=$releases/v${BASE%.*}.x/linux-${version%.0}.tar
	curl -fsSL -o linux.sign "$name.sign" -o linux.tar.xz "$name.xz" --fail-early ||
		die "Debian has no linux-source-$BASE, and $name.xz cannot be fetched" \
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
