#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where tools/lib/probe puts breakpoints in real files, against objdump; and in broken files.
. "$(dirname "$0")/../lib/suite.sh"

cd "$WORK"
tools=$TREE/tools x86=$TREE/tools/arch/x86
awk -f "$x86/tools/gen-insn-attr-x86.awk" "$x86/lib/x86-opcode-map.txt" >inat-tables.c
mapfile -t library < <(find "$tools/lib/probe" -name '*.c' ! -name attach.c)
gcc -O1 -g -fsanitize=address -D_GNU_SOURCE -I. -I"$tools/include" -I"$x86/include" \
	-idirafter "$tools/lib" "$TOP/tests/host/sites.c" "${library[@]}" "$x86"/lib/{insn,inat}.c \
	-lelf -lz -o sites
# A plan is kept until its program exits.
export ASAN_OPTIONS=detect_leaks=0:exitcode=99:allocator_may_return_null=1

# Each site is at the start of an instruction, and is a return just if that is one.
agrees_with_objdump() {
	./sites "$1" | LC_ALL=C sort >ours
	objdump -d --no-show-raw-insn "$1" | awk -F '\t' '/^ +[0-9a-f]+:\t/ {
		gsub(/[ :]/, "", $1); print $1, $2 ~ /^(repz |bnd )?ret/ ? "ret" : "other" }' |
		LC_ALL=C sort >theirs
	(($(wc -l <ours) > 1000))
	same "$(LC_ALL=C comm -23 ours theirs | head)" ''
}

test_a_broken_file_is_refused_or_read() {
	local seed status

	g++ -O2 "$TOP/tests/guest/workloads/user/throw.cc" -o whole
	for seed in $(seq 1 "$(full && echo 2000 || echo 100)"); do
		perl -0777pe "srand $seed; for \$i (1 .. 40) { substr(\$_, rand length, 1) = chr rand 256 }
			\$_ = substr \$_, 0, rand length if $seed % 10 == 0" whole >broken
		status=0
		timeout 60 ./sites ./broken >/dev/null || status=$?
		((status < 2)) || die "the status is $status with seed $seed"
	done
}

for file in /lib/x86_64-linux-gnu/libc.so.6 /bin/bash /usr/bin/gofmt \
	/usr/lib/x86_64-linux-gnu/libstdc++.so.6; do
	check "the_sites_of_${file##*/}" agrees_with_objdump $file
done
check_all
