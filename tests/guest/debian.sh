#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# bpfpmu, from its package and from a fresh clone, on Debian's unpatched kernels.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/tool.sh"

# fetch_kernel SERIES: as SERIES/image, and an initrd that mounts the host's files.
fetch_kernel() {
	local package module release

	package=$(apt-cache pkgnames "linux-image-$1." | grep -E '[0-9]-amd64$' | sort -V | tail -n 1)
	[ -n "$package" ] || die "apt has no Linux $1" "Run apt-get update, on Debian 12."
	mkdir -p "$1"/initrd/{bin,root}
	cd "$1"
	apt-get -o "APT::Sandbox::User=$(id -un)" download "$package"
	dpkg-deb -x ./*.deb root
	cp root/boot/vmlinuz-* image
	release=${package#linux-image-}
	[ -e root/lib ] || ln -s usr/lib root/lib
	/sbin/depmod -b root "$release"

	cp /bin/busybox initrd/bin/sh
	ln -s sh initrd/bin/busybox
	echo '#!/bin/sh' >initrd/init
	/sbin/modprobe -d root -S "$release" --show-depends -a virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		xz -dcf "$module" >"initrd/${module##*/}.raw"
		echo "busybox insmod /${module##*/}.raw"
	done >>initrd/init
	cat >>initrd/init <<-END
		busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose root /root
		busybox mount -t devtmpfs none /root/dev
		exec busybox switch_root /root $TOP/scripts/guest/init.sh
	END
	chmod +x initrd/init
	(cd initrd && find . | busybox cpio -o -H newc) >initrd.cpio
	rm -rf root initrd ./*.deb
}

from_the_package() {
	dpkg-deb -x "$("$TOP/scripts/build/deb.sh")" package
}

# What is committed, with nothing built.
from_a_clone() {
	git clone -q "file://$TOP" clone
	make -C clone install-tool PREFIX=/usr DESTDIR="$WORK/cloned"
	rm -rf clone
}

# works SERIES ROOT
works() {
	IMAGE=$1/image INITRD=$1/initrd.cpio guest "PATH=$WORK/$2/usr/sbin:\$PATH UMASK=$UMASK"'
		set -e
		uname -r >release
		bpfpmu func --json -o func.json -e instructions:u ./subject:user_leaf \
			__x64_sys_umask -- sh -c "./subject known 5; sharing brief 3"
		bpfpmu why --json -o why.json __x64_sys_dup3 -- ./subject failures 2
		bpfpmu stat --json -o stat.json --per-process -e instructions:u,$UMASK -- \
			sh -c "sharing loop 5000000; sharing brief 3" 2>stat.err
		bpfpmu check --json -o check.json'

	has "$(<release)" "^$1\."
	holds func.json '(f("./subject:user_leaf") | .calls == 10 and
		(.events."instructions:u".min | near(100; 2))) and f("__x64_sys_umask").calls == 3'
	holds why.json '(map(.count) | add) == 2 and all(.errno == "EINVAL")'
	holds stat.json '(.[0] | n("instructions:u") | near(5025000; 25000)) and
		(map(n($umask)) | add) == 3'

	# Sharing takes the helper that 6.12.122 lacks.
	if jq -es 'any(.ok and (.check | startswith("bpf_perf_event_read_value")))' check.json; then
		has "$(<stat.err)" '2 shared events'
	else
		has "$(<stat.err)" 'lacks bpf_perf_event_read_value.*counting privately'
	fi
}

check "make deb" from_the_package
check "make install-tool in a clone" from_a_clone
for series in 6.1 6.12; do
	check "Debian's $series" fetch_kernel $series
	check "the package on $series" works $series package
	check "the clone's on $series" works $series cloned
done
