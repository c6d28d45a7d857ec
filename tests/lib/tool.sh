# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites of bpfpmu share.  The guest runs in $WORK, which has the workloads
# of subject.c, and the module of module/ for each kernel that build_module is given.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

cd "$WORK"
[ "$GUEST_ARCH" != x86_64 ] ||
	gcc -O2 -g -static -D_GNU_SOURCE -Wall -Wextra -Werror -pthread \
		"$TOP/tests/guest/workloads/subject.c" \
		-o subject

build_module() (
	use_kernel "$1"
	cp -r "$TOP/tests/guest/workloads/module" "$1"
	kbuild_modules "$1" "$WORK/$1" -s
)

# Run commands in a guest with the module, which "scenario NAME NUMBER" drives.
with_module() {
	cp "$(kernel_name)/subject.ko" .
	guest "set -e; insmod subject.ko
		scenario() { echo \$2 >/sys/module/subject/parameters/\$1; }; export -f scenario
		$1"
}

# length FUNCTION [FILE]: the instructions of a straight function, without its callees.
length() {
	objdump -d --no-show-raw-insn --disassemble="$1" "${2:-subject.ko}" |
		awk '/^ +[0-9a-f]+:|^f[0-9a-f]+:/ { n++ } /\t(jmp|ret)/ { print n; exit }'
}

# script_of FUNCTION [HELPER...]: a guest's command that runs a function of the suite, which,
# unlike a string, shellcheck can read.
script_of() {
	echo "set -e; $(declare -f "$@"); $1"
}

# In the guest: stand in for a fork that finds no memory, by counting one in the map of the
# session that is running.  The count is the map's first field.
miss_a_fork() {
	local value

	read -ra value < <(bpftool -j map lookup name .data.follow key 0 0 0 0 |
		sed 's/.*"value":\[\("0x[^]]*\).*/\1/; s/[",]/ /g')
	bpftool map update name .data.follow key 0 0 0 0 value 1 "${value[@]:1}"
}

# An event whose count is exact, as nothing but the workloads makes it.
UMASK=syscalls:sys_enter_umask

# In jq, of a row: each of 200 new threads has made a call.  The newest base allocates for a probe
# without waiting for any lock, and so now and then has no memory for a thread.
# shellcheck disable=SC2034 # the suites use it
ALL_READERS='.calls + .lost == 200 and .lost <= if .kernel | startswith("6.") then 0 else 2 end'

# In jq, of a tree's node: is its shortest call $length instructions?  On later kernels,
# a callee's probe takes 5 more for each function before it in a hash chain, which goes by the
# build's addresses.  Twice the drift allows for three.  A leaf is exact, as is all on 6.12.
# shellcheck disable=SC2016,SC2034 # jq expands it, for the suites
TAKES='def takes($length): (.nested / .calls | floor) as $callees | .events.instructions |
	.min >= $length and .min <= $length + 2 * .drift * $callees;'

# holds FILE CONDITION: in jq, with the file's lines as an array, with f("NAME") for the
# line of that function, and n("EVENT") for a line's total.
holds() {
	jq -es --arg umask $UMASK 'def f($name): map(select(.function == $name))[0];
		def n($event): .events[$event].total;
		def near($to; $by): . != null and . >= $to - $by and . <= $to + $by;'"$2" "$1" \
		>/dev/null || { cat "$1"; die "in $1, this does not hold: $2"; }
}
