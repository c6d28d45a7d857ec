#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bpfpmu, from its package and from a fresh clone, on Debian's unpatched kernels.
# shellcheck disable=SC2016 # the guest expands its own commands
. "$(dirname "$0")/../lib/tool.sh"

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
	DEBIAN=$1 on_debian_kernel "PATH=$WORK/$2/usr/sbin:\$PATH UMASK=$UMASK"'
		set -e
		uname -r >release
		bpfpmu func --json -o func.json -e instructions:u ./subject:user_leaf \
			__x64_sys_umask -- sh -c "./subject known 5; sharing brief 3"
		bpfpmu why --json -o why.json __x64_sys_dup3 -- ./subject failures 2
		bpfpmu stat --json -o stat.json --per-process -e instructions:u,$UMASK -- \
			sh -c "sharing loop 5000000; sharing brief 3" 2>stat.err
		bpfpmu selftest --json -o selftest.json
		bpfpmu check --json -o check.json'

	has "$(<release)" "^$1\."
	holds func.json '(f("./subject:user_leaf") | .calls == 10 and
		(.events."instructions:u".min | near(100; 2))) and f("__x64_sys_umask").calls == 3'
	holds why.json '(map(.count) | add) == 2 and all(.errno == "EINVAL")'
	holds stat.json '(.[0] | n("instructions:u") | near(5025000; 25000)) and
		(map(n($umask)) | add) == 3'

	holds selftest.json 'any(.check == "sample gates" and .result == "absent") and
		any(.check == "entries wasted in fexit" and .value > 4) and
		any((.check | endswith("by bpfpmu func")) and .result == "ok")'

	# Sharing takes the helper that 6.12.122 lacks.
	if jq -es 'any(.ok and (.check | startswith("bpf_perf_event_read_value")))' check.json; then
		has "$(<stat.err)" '2 shared events'
	else
		has "$(<stat.err)" 'lacks bpf_perf_event_read_value.*counting privately'
	fi
}

# The CPU has an LBR, which that kernel gives only to events that sample.
names_the_kernel_on_amd() {
	PMU=amd DEBIAN=6.1 expect 0 on_debian_kernel "PATH=$WORK/package/usr/sbin:\$PATH"'
		bpfpmu check &&
		bpfpmu why --json -o amd.json __x64_sys_dup3 -- ./subject failures 2'
	has "$out" 'LbrExtV2 with Linux 6.10 or later'
	holds amd.json '(map(.count) | add) == 2 and all(.errno == "EINVAL")'
}

check "make deb" from_the_package
check "the package on 6.12" works 6.12 package
full || exit 0

check "the package on 6.1" works 6.1 package
check "on 6.1, an AMD's lack of branches is put down to the kernel" names_the_kernel_on_amd
check "make install-tool in a clone" from_a_clone
for series in 6.1 6.12; do
	check "the clone's on $series" works $series cloned
done
