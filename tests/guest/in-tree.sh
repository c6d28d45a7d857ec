#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# A patched Linux tree with nothing of this repository: the samples, the tool and the
# pages build there, and the selftests run under virtme-ng with the installed emulator.
. "$(dirname "$0")/../lib/suite.sh"

cd "$WORK"
linux_git checkout-index -a --prefix="$WORK/linux/"
in_tree=(make -j"$JOBS" CC="ccache gcc" HOSTCC="ccache gcc" CLANG="$CLANG" -C)

# Debian 12 lacks it, so take Debian 13's, through a private copy of the apt sources.
fetch_virtme_ng() {
	local options=(-o "Dir::Etc::SourceList=$WORK/sources.list" -o Dir::Etc::SourceParts=-)
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	echo "deb [signed-by=$keyring] $(debian_archive Debian) trixie main" >sources.list
	private_apt "$WORK/apt" "${options[@]}" update
	private_apt "$WORK/apt" "${options[@]}" download virtme-ng
	dpkg-deb -x virtme-ng_*.deb virtme
}

selftests_under_virtme_ng() {
	DESTDIR=emulator PREFIX='' "$TOP/scripts/build/install.sh" emulator
	# It would write to a kernel's build directory.
	cp "$(kernel_dir release)/arch/x86/boot/bzImage" .
	cd linux
	PATH=$WORK/virtme/usr/bin:/usr/bin:$PATH PYTHONPATH=$WORK/virtme/usr/lib/python3/dist-packages \
		timeout 1800 vng --run ../bzImage --cpus 2 \
		--qemu "$WORK/emulator/bin/qemu-pmu" --disable-kvm --force-9p --no-virtme-ng-init \
		--user root --append "root=/dev/root tsc=reliable preempt=full" --exec "
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		make -C tools/testing/selftests TARGETS=bpf_pmu CLANG=$CLANG run_tests" |
		tee ../selftests.log

	same "$(grep -ac '^ok [0-9]* selftests: bpf_pmu: ' ../selftests.log)" \
		"$(find tools/testing/selftests/bpf_pmu -name '*_test.c' | wc -l)"
	# qemu-pmu is a Skylake without PEBS.
	lacks "$(grep -av -e 'topdown_test #' -e 'gate_pebs_test #' -e "SKIP needs Intel's" \
		../selftests.log)" '^(# )?not ok|# SKIP'
}

pages() {
	local page pages

	mapfile -t pages < <(cd "$TOP" && printf '%s\n' Documentation/bpf/*.rst)
	PATH=/usr/bin:$PATH expect 0 make -C linux SPHINXDIRS=bpf htmldocs
	for page in "${pages[@]}"; do
		lacks "$err" "$page"
		[ -s "linux/Documentation/output/bpf/$(basename "$page" .rst).html" ]
	done
}

check "the samples build" "${in_tree[@]}" linux/samples/bpf/pmu
check "bpfpmu builds" "${in_tree[@]}" linux/tools/bpf/bpfpmu all doc
check "tools/bpf installs it" "${in_tree[@]}" linux/tools/bpf DESTDIR="$WORK/root" bpfpmu_install
check "the selftests build" "${in_tree[@]}" linux/tools/testing/selftests TARGETS=bpf_pmu
check "virtme-ng arrives" fetch_virtme_ng
check "the selftests pass under it" selftests_under_virtme_ng
check "Sphinx builds the pages without a warning" pages
