#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of a tarball of this base's Linux, and fetch one if there is none.
. "$(dirname "$0")/../lib.sh"

package=linux-source-$BASE
tarball=$BUILD/sources/linux-$BASE.tar.xz
scratch=$BUILD/sources/fetching-$BASE

from_debian() {
	local options=(-o "Dir::Etc::SourceParts=$scratch/none" -o "Dir::Etc::SourceList=$scratch/list")
	local archive

	# shellcheck disable=SC2016 # apt expands it
	archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $NEWEST_DEBIAN_SUITE main" >list
	[ "$BASE" = "$NEWEST" ] || options=()
	private_apt "$scratch" "${options[@]}" update || true
	private_apt "$scratch" "${options[@]}" download "$package"
	dpkg-deb --fsys-tarfile "$package"_*.deb | tar -xO "./usr/src/$package.tar.xz" >linux.tar.xz
}

fetch() {
	rm -rf "$scratch"
	mkdir -p "$scratch/none"
	cd "$scratch"
	from_debian
	mv linux.tar.xz "$tarball"
	rm -rf "$scratch"
}

if [ -e "/usr/src/$package.tar.xz" ]; then
	tarball=/usr/src/$package.tar.xz
else
	lock_build
	[ -e "$tarball" ] || step "fetch-$BASE" "Fetching Linux $BASE" fetch
fi
echo "$tarball"
