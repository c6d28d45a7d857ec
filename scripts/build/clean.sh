#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Remove what was compiled.  The sources in build/ stay, as they may hold work.
any_path=1
. "$(dirname "$0")/../lib.sh"

[ -d "$BUILD" ] || exit 0
lock_build
benches=("$BUILD"/bench-*)
for name in arm64 bench "${benches[@]##*/}" {bin,programs}{,"-$NEWEST"} compare deb debian \
	logs obj other qemu/obj series stock/obj tests; do
	# What a link leads to is outside build/.
	[ -L "$(dirname "$BUILD/$name")" ] || rm -rf --one-file-system "${BUILD:?}/$name"
done
