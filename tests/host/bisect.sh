#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# Bases: both
# Each patch that changes the kernel compiles on its own, without a warning, and
# uses no symbol that only a later one defines.
#
# To link a kernel for each would take hours.  So this compiles the files that the
# series has touched by then, and takes the rest from the stock kernel.
. "$(dirname "$0")/../lib/suite.sh"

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

	git -C "$source" checkout -q --detach "$1"
	kbuild "$source" "$obj" -s olddefconfig
	mapfile -t objects < <(linux_git diff --name-only base "$1" -- arch kernel |
		sed -n 's/\.[cS]$/.o/p' | only_configured)
	expect 0 kbuild "$source" "$obj" -s "${objects[@]}"
	lacks "$err" 'warning:'

	cd "$obj"
	same "$(comm -23 <(nm -uj "${objects[@]}" | sort -u) \
		<(nm --defined-only -j "${objects[@]}" "$(kernel_dir stock)/vmlinux" | sort -u) |
		grep -vx -e __fentry__ -e __this_module -e '.*:' -e '')" ""
}

git clone -q --shared --no-checkout "$TREE" "$source"
mkdir -p "$obj"
cp "$(kernel_dir release)/.config" "$obj"

for commit in $(linux_git rev-list --reverse base..HEAD -- arch include kernel); do
	check "$(linux_git log -1 --format=%s "$commit")" builds "$commit"
done
rm -rf "$source" "$obj"
