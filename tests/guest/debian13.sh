#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# A kernel developer's first day, on a bare Debian 13 with nothing cached.  Each step needs the
# ones before it.
. "$(dirname "$0")/../lib/bare.sh"
. "$TOP/tests/lib/change.sh"

manual=$TOP/tests/lib/manual.py
tutorial=$TOP/Documentation/own-program.rst

# The time of the packages is the mirror's.
installs_the_tool() {
	local start

	as_user 'scripts/build/deps.sh tool'
	start=$SECONDS
	as_user 'make deb && sudo apt-get install -y ./build/deb/*.deb'
	echo $((SECONDS - start)) >"$WORK/seconds"
	has "$(in_root bpfpmu --version)" '^bpfpmu '
	[ -s "$root/usr/include/bpf/bpf_pmu.h" ]
	[[ ! -e $home/bpf-pmu/build/obj && ! -e $home/bpf-pmu/build/qemu ]]
	(($(<"$WORK/seconds") < 300))
}

traces_a_module() {
	cp -r "$TOP/tests/guest/workloads/module" "$home/module"
	in_root chown -R user: /home/user/module
	expect 0 as_user "make guest MODULE=../module CMD='
		bpfpmu func subject_leaf -- sh -c \"echo 5 >/sys/module/subject/parameters/leaf\"
		bpfpmu why --shallow look_up -- sh -c \"echo 1 >/sys/module/errors/parameters/changed\"
		true'"
	has "$out" '^subject_leaf.*: 5 calls'
	has "$out" '^Decided at .*errors\.c:[0-9]+$'
}

# The user here is not root.
reads_its_own_recording() {
	expect 0 as_user "make guest CMD='perf record -o build/own.data -- ls &&
		perf report -i build/own.data --stdio'"
	has "$out" '^# Samples: '
}

compares_an_uncommitted_change() {
	local edit

	as_user "sed -i ${ADD_NOPS@Q} build/linux/fs/open.c"
	edit=$(as_user 'git -C build/linux diff')
	expect 0 as_user "make compare FUNC=__x64_sys_openat CMD=${OPENS@Q} \
		TREE_OPTIONS='-e instructions'"
	names_the_change "$out"
	same "$(as_user 'git -C build/linux diff')" "$edit"
	as_user 'git -C build/linux checkout fs/open.c'
}

runs_a_bpf_program() {
	mkdir "$home/mine"
	"$manual" save "$home/mine" "$tutorial"
	"$manual" script 'host$' "$tutorial" >"$home/mine/host.sh"
	"$manual" script '$' "$tutorial" >"$home/mine/guest.sh"
	in_root chown -R user: /home/user/mine

	as_user 'cd ../mine; bash host.sh' >"$WORK/host.out"
	"$manual" compare 'host$' "$tutorial" "$WORK/host.out"
	as_user "cd ../mine; make -s -f ../bpf-pmu/Makefile guest CMD='bash guest.sh'" >"$WORK/guest.out"
	"$manual" compare '$' "$tutorial" "$WORK/guest.out"
}

check "a bare Debian 13" bare_debian trixie
check "the tool is installed in under 5 minutes" installs_the_tool
echo "# that took $(cat "$WORK/seconds" 2>/dev/null) s"
check "make run ends as the README shows" make_run_ends_as_shown
check "a module is traced" traces_a_module
check "perf reads its own recording" reads_its_own_recording
check "make compare names the changed function" compares_an_uncommitted_change
check "the tutorial's programs run" runs_a_bpf_program
rm -rf --one-file-system "$root"
