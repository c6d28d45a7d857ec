#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fetch Debian's binary kernel, and print the directory that has its "image", and an
# "initrd" that mounts the host's files.  Nothing is installed.
# Usage: debian-kernel.sh 6.1|6.12
. "$(dirname "$0")/../lib.sh"

series=$1
kept=$CACHE/debian-$series-$(digest <"$0" | cut -c 1-12)
dir=$BUILD/debian/$series

download() {
	local package apt=(private_apt "$dir/apt") sources=()

	on_debian || die "this is not Debian, so its kernel cannot be fetched" \
		"Run the tests on Debian 12 or 13, or in a container of one."
	if [ "$series" != "$OLDER" ]; then
		apt=(suite_apt "$OLDEST_DEBIAN_SUITE" "$dir/apt")
		sources=(-o "Dir::Etc::SourceList=$dir/apt/sources.list")
	fi
	# Repositories of third parties may be out of reach.
	"${apt[@]}" update || true
	package=$(apt-cache -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt/cache" \
		"${sources[@]}" pkgnames "linux-image-$series." |
		sed -n '/[0-9]-amd64$/p' | sort -V | tail -n 1)
	[ -n "$package" ] ||
		die "apt has no Linux $series" "Add Debian's security updates to its sources."
	"${apt[@]}" download "$package" busybox-static
	dpkg-deb -x linux-image-*.deb linux
	dpkg-deb -x busybox-static_*.deb busybox
}

make_initrd() {
	local module

	mkdir -p initrd/{bin,proc,root}
	cp "$(find busybox -path '*/bin/busybox')" initrd/bin
	ln -s busybox initrd/bin/sh

	[ -e linux/lib ] || ln -s usr/lib linux/lib
	# depmod would decompress all four thousand.
	find linux/lib/ -name '*.ko*' -regextype egrep \
		! -regex '.*/(9p|fscache|netfs|overlayfs|drivers/virtio)/.*' -delete
	/sbin/depmod -b linux "$release"

	echo '#!/bin/sh' >initrd/init
	/sbin/modprobe -C /dev/null -d linux -S "$release" --show-depends \
		-a virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		xz -dcf "$module" >"initrd/${module##*/}.raw"
		echo "busybox insmod /${module##*/}.raw"
	done >>initrd/init
	cat >>initrd/init <<-'END'
		busybox mount -t proc proc /proc
		word() { busybox sed "s/.* $1=\([^ ]*\).*/\1/" /proc/cmdline; }
		busybox mount -t 9p -o "ro,$(word rootflags)" root /root
		busybox mount -t devtmpfs none /root/dev
		exec busybox switch_root /root "$(word init)"
	END
	chmod +x initrd/init
	(cd initrd && find . | bin/busybox cpio -o -H newc) >kept/initrd
}

fetch() {
	rm -rf "$dir"
	mkdir -p "$dir/kept" "$CACHE"
	cd "$dir"
	download
	release=$(basename linux/boot/vmlinuz-*)
	release=${release#vmlinuz-}
	cp "linux/boot/vmlinuz-$release" kept/image
	make_initrd
	keep kept "$kept"
	rm -rf "$dir"
}

if [ ! -d "$kept" ]; then
	lock_build
	[ -d "$kept" ] || step "debian-$series" "Fetching Debian's Linux $series" fetch
fi
echo "$kept"
