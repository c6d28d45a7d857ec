#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# Each patch that changes the kernel compiles on its own, without a warning, and
# uses no symbol that only a later one defines.  What a topic touches also compiles on
# top of just the topics that its cover letter names.
#
# To link a kernel for each would take hours.  So this compiles the files that the
# series has touched by then, and takes the rest from the stock kernel.
. "$(dirname "$0")/../lib/topics.sh"

KERNEL=stock "$TOP/scripts/build/kernel.sh" >/dev/null
source=$WORK/linux
obj=$WORK/obj/release

# A file can arrive a patch before the architecture that turns it on.
only_configured() {
	local object option

	while read -r object; do
		option=$(sed -n "s/^obj-\$(\(CONFIG_[A-Z_]*\))\s*+= ${object##*/}\$/\1/p" \
			"$source/${object%/*}/Makefile" | head -n 1)
		if [ -z "$option" ] || grep -q "^$option=" "$obj/.config"; then
			echo "$object"
		fi
	done
}

builds() {
	local objects

	plain_git -C "$source" checkout -q --detach "$1"
	kbuild "$source" "$obj" -s olddefconfig
	mapfile -t objects < <(plain_git -C "$source" diff --name-only base HEAD -- arch kernel |
		objects_of | only_configured)
	expect 0 kbuild "$source" "$obj" -s KCFLAGS=-g0 "${objects[@]}"
	lacks "$err" 'warning:'

	cd "$obj"
	same "$(comm -23 <(nm -uj "${objects[@]}" | sort -u) \
		<(nm --defined-only -j "${objects[@]}" "$(kernel_dir stock)/vmlinux" | sort -u) |
		grep -vx -e __fentry__ -e __this_module -e '.*:' -e '')" ""
}

# touches TOPIC REGEX
touches() {
	grep -qE "^diff --git a/($2)" "$MAIL/$1"/*.patch
}

topic_builds() {
	local dir out=$WORK/programs

	cd "$source"
	apply_topic "$1"
	! touches "$1" 'arch|include|kernel' || (builds HEAD)
	if touches "$1" 'tools/(perf|lib)/'; then
		linux_git fetch -q --no-tags "$source" HEAD
		"$TOP/scripts/build/perf.sh" "$(linux_git rev-parse FETCH_HEAD)"
	fi
	rm -rf "$out"/{samples,tools}
	for dir in samples/bpf/pmu tools/bpf/bpfpmu tools/testing/selftests/bpf_pmu; do
		touches "$1" $dir || continue
		mkdir -p "$out/$dir"
		make -C $dir -j"$JOBS" CC="$GUEST_CC" HOSTCC="ccache gcc" CLANG="$CLANG" \
			BPFTOOL="$("$TOP/scripts/build/bpftool.sh")" BPF_TOOLS="$out/bpf-tools" \
			EXTRA_WARNINGS=-Werror O="$out/$dir" OUTPUT="$out/$dir"
	done
}

plain_git clone -q --shared --no-checkout "$TREE" "$source"
mkdir -p "$obj"
cp "$(kernel_dir release)/.config" "$obj"

for commit in $(linux_git rev-list --reverse base..HEAD -- arch include kernel); do
	check "$(linux_git log -1 --format=%s "$commit")" builds "$commit"
done
if [ "$BASE" = "$NEWEST" ]; then
	write_mail
	for topic in $(<"$TOP/patches/topics"); do
		check "the topic $topic" topic_builds "$topic"
	done
fi
rm -rf "$source" "$obj"
