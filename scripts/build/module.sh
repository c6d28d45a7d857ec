#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the modules in the directory MODULE, in place, against the kernel that KERNEL names.
. "$(dirname "$0")/../lib.sh"

directory=$(realpath -- "$MODULE")

lock_build
step module "Building the modules in $MODULE" kbuild_modules "$(kernel_name)" "$directory"
[ -s "$directory/modules.order" ] ||
	die "$MODULE has no module to build" "Its Kbuild or Makefile needs \"obj-m := NAME.o\"."
