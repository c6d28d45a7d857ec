#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make install" and "make deb".  debian.sh runs what they make on Debian's kernels.
. "$(dirname "$0")/../lib/suite.sh"

cd "$WORK"

test_install() {
	local root="stage area/opt/pmu"

	make -f "$TOP/Makefile" install PREFIX=/opt/pmu DESTDIR="stage area"
	"$root/sbin/bpfpmu" --help
	has "$(cat "$root/share/man/man8/bpfpmu-stat.8")" '^\.TH .*(BPFPMU|bpfpmu).*8'
	cmp "$root/include/bpf/bpf_pmu.h" "$TOP/tools/lib/bpf/bpf_pmu.h"
	[ -s "$root/share/bash-completion/completions/bpfpmu" ]
	lacks "$(find "stage area" -type f)" '/bin/qemu-system'

	# With no root file system the kernel stops, but it has found the PMU by then.
	expect 0 timeout 120 "$root/bin/qemu-pmu" -nographic -nic none -no-reboot -m 512 \
		-kernel "$(kernel_dir release)/arch/x86/boot/bzImage" -append 'console=ttyS0 panic=-1'
	has "$out" '32-deep LBR'
}

test_bad_places_are_refused() {
	expect 2 make -f "$TOP/Makefile" install PREFIX=usr
	has "$err" 'not an absolute path'
	touch file
	expect 2 make -f "$TOP/Makefile" install DESTDIR=file
	has "$err" 'cannot write to .*/file/usr/local'
}

test_deb() {
	local package

	package=$(make -s -f "$TOP/Makefile" deb)
	has "$(dpkg-deb --field "$package" Depends)" 'libdw1.*libelf1'
	same "bpfpmu $(dpkg-deb --field "$package" Version | cut -d + -f 1)" \
		"$("$BIN/bpfpmu" --version | sed -n 1p)"
	expect 0 dpkg-deb --contents "$package"
	has "$out" '^-rwxr-xr-x root/root .* \./usr/sbin/bpfpmu$'
	has "$out" ' \./usr/share/bash-completion/completions/bpfpmu$'
	same "$(grep -c 'man8/bpfpmu.*\.8\.gz$' <<<"$out")" 9
}

check_all
