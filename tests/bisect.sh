#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each patch that changes the kernel links on its own, without a warning.
. "$(dirname "$0")/lib.sh"

# As the release kernel lies to build/linux, so that ccache serves both.
source=$WORK/linux
obj=$WORK/obj/release

builds() {
	git -C "$source" checkout -q --detach "$1"
	kbuild "$source" "$obj" -s olddefconfig
	expect 0 kbuild "$source" "$obj" -s vmlinux
	lacks "$err" 'warning:'
}

git clone -q --shared --no-checkout "$TREE" "$source"
mkdir -p "$obj"
cp "$(kernel_dir release)/.config" "$obj"

for commit in $(linux_git rev-list --reverse base..HEAD -- arch include kernel); do
	check "$(linux_git log -1 --format=%s "$commit")" builds "$commit"
done
rm -rf "$source" "$obj"
