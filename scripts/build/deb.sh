#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Package bpfpmu for Debian, and print the package's path.
. "$(dirname "$0")/../lib.sh"

dir=$BUILD/deb
root=$dir/debian/bpfpmu

prefer_newest_base
lock_build
command -v dpkg-shlibdeps >/dev/null ||
	die "a package takes Debian's tools" "Install dpkg-dev, or use \"make install\"."

rm -rf "$dir"
umask 022
PREFIX=/usr DESTDIR=$root "$TOP/scripts/build/install.sh" tool
strip "$root/usr/sbin/bpfpmu"
gzip -9n "$root"/usr/share/man/man8/*
mkdir -p "$root/DEBIAN" "$root/usr/share/doc/bpfpmu"
echo "bpfpmu is under the GPL, version 2: /usr/share/common-licenses/GPL-2" \
	>"$root/usr/share/doc/bpfpmu/copyright"

# With the time of the last commit, so that a later package is an upgrade.
changed=$(git -C "$TOP" log -1 --format=%ct 2>/dev/null || date +%s)
release=$("$root/usr/sbin/bpfpmu" --version | sed -n '1s/^bpfpmu //p')
version=$release+$(date -u -d "@$changed" +%Y%m%d.%H%M%S)
arch=$(dpkg --print-architecture)

cd "$dir"
touch debian/control
depends=$(dpkg-shlibdeps -O "$root/usr/sbin/bpfpmu")
cat >"$root/DEBIAN/control" <<-END
	Package: bpfpmu
	Version: $version
	Architecture: $arch
	Maintainer: $(linux_git log -1 --format='%an <%ae>' -- tools/bpf/bpfpmu)
	Installed-Size: $(du -sk "$root/usr" | cut -f 1)
	Depends: ${depends#*=}
	Section: devel
	Priority: optional
	Description: hardware counters and branch records, through BPF
	 Says what a function and its callees cost, which branch made it fail, and what
	 tasks and cgroups count.  For Linux 6.1 and later.
END

package=$dir/bpfpmu_${version}_$arch.deb
dpkg-deb --root-owner-group --build "$root" "$package" >&2
echo "$package"
