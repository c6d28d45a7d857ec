#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fetching Linux.  apt, curl and gpgv are the real ones.  Debian and kernel.org are directories,
# signed with keys that are made here.
. "$(dirname "$0")/../lib/suite.sh"

set_base "$NEWEST"
unset LINUX
export LINUX_MIRROR=file://$WORK/copy/releases LINUX_KEYS=file://$WORK/copy/keys
export APT_CONFIG=$WORK/copy/apt.conf GNUPGHOME=$WORK/gnupg
release=releases/v${NEWEST%.*}.x/linux-${NEWEST_TESTED%.0}.tar
suite=debian/dists/$NEWEST_DEBIAN_SUITE

mkdir -m 700 "$GNUPGHOME"
trap 'gpgconf --kill gpg-agent' EXIT
for name in maintainer debian stranger; do
	gpg -q --batch --passphrase '' --quick-generate-key "$name@example.invalid" ed25519 2>/dev/null
done
signer=$(gpg --with-colons -k maintainer@ 2>/dev/null | awk -F : '$1 == "fpr" { print $10 }')

# tarball VERSION MARK
tarball() {
	local parts

	IFS=. read -ra parts <<<"$1"
	printf 'VERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = %s\n' "${parts[@]}" >linux/Makefile
	echo "$2" >linux/mark
	tar -c linux
}

# publish_release KEY [VERSION]
publish_release() {
	tarball "${2:-$NEWEST_TESTED}" release | xz >"$release.xz"
	xz -dc "$release.xz" | gpg -u "$1@" -ab >"$release.sign"
}

# publish_package KEY [VERSION]
publish_package() {
	local name=linux-source-${2:-$NEWEST} index=main/binary-all/Packages

	mkdir -p package/{DEBIAN,usr/src} "$suite/${index%/*}"
	tarball "$NEWEST.1" package | xz >"package/usr/src/$name.tar.xz"
	printf '%s\n' "Package: $name" 'Version: 1' 'Architecture: all' 'Maintainer: test' \
		'Description: test' | tee "$suite/$index" >package/DEBIAN/control
	dpkg-deb -b package debian/linux.deb
	printf '%s\n' 'Filename: linux.deb' "Size: $(wc -c <debian/linux.deb)" \
		"SHA256: $(digest <debian/linux.deb)" >>"$suite/$index"
	printf '%s\n' "Suite: $NEWEST_DEBIAN_SUITE" "Date: $(date -Ru)" 'Components: main' \
		'Architectures: all' SHA256: " $(digest <"$suite/$index") $(wc -c <"$suite/$index") $index" |
		gpg -u "$1@" --clearsign >"$suite/InRelease"
}

start() {
	rm -rf "$WORK/copy"
	mkdir -p "$WORK/copy"/{linux,keys,"${release%/*}",etc/apt/{apt.conf,preferences,sources.list}.d}
	cd "$WORK/copy"
	cp -a "$TOP/scripts" .
	sed -i "s|^signers=.*|signers=($signer)|; s|^installed=|&$PWD|" scripts/series/fetch.sh
	sed -i "s|^DEBIAN_KEYS=.*|DEBIAN_KEYS=$PWD/debian.gpg|" scripts/lib.sh
	gpg --export debian@ >debian.gpg
	gpg -a --export maintainer@ >"keys/${signer: -16}.asc"
	echo "deb [trusted=yes] copy:$PWD/debian bookworm main" >etc/apt/sources.list
	touch status
	printf '%s;\n' "Dir \"$PWD\"" "Dir::State::Status \"$PWD/status\"" >apt.conf
	publish_release maintainer
}

# fetches MARK
fetches() {
	expect 0 scripts/series/fetch.sh
	same "$(tar -xOf "$out" linux/mark)" "$1"
	same "$(ls build/sources)" "${out##*/}"
}

# refused REGEX
refused() {
	expect 1 scripts/series/fetch.sh
	has "$err" "$1"
	[ ! -e "build/sources/linux-$BASE.tar.xz" ]
}

test_debians_source_comes_first_and_is_fetched_once() {
	start
	publish_package debian
	fetches package
	rm -r debian releases
	fetches package
}

test_a_package_that_debian_has_not_signed_is_not_used() {
	start
	publish_package stranger
	fetches release

	start
	publish_package debian
	printf X | dd of=debian/linux.deb bs=1 seek=20 conv=notrunc
	fetches release
}

test_the_release_is_taken_once_debian_has_moved_on() {
	start
	publish_package debian 99.1
	fetches release
}

test_another_distribution_takes_the_release() {
	start
	publish_package debian
	printf '%s\n' ID=ubuntu ID_LIKE=debian >os-release
	OS_RELEASE=$PWD/os-release fetches release
}

test_the_older_base_has_a_release_too() {
	local release=releases/v${OLDER%.*}.x/linux-$OLDER_TESTED.tar NEWEST_TESTED=$OLDER_TESTED

	set_base "$OLDER"
	start
	fetches release
}

test_a_tampered_release_is_refused() {
	start
	tarball "$NEWEST_TESTED" tampered | xz >"$release.xz"
	refused 'is not signed by'
}

test_a_key_that_is_not_pinned_is_refused() {
	start
	gpg -a --export maintainer@ stranger@ >"keys/${signer: -16}.asc"
	publish_release stranger
	refused 'is not signed by'
}

test_another_release_under_that_name_is_refused() {
	start
	publish_release maintainer "$NEWEST.999"
	refused "is not Linux $NEWEST_TESTED"
}

test_what_cannot_be_fetched_is_named() {
	start
	rm keys/*
	refused 'Set LINUX_KEYS='
	rm "$release.sign"
	refused 'Set LINUX_MIRROR=.* LINUX='
}

check_all
