#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Run a compiler through ccache, unless its last argument is a source with an .incbin.
# Usage: cached.sh COMPILER ARGUMENT...
#
# ccache does not see the file that is included so.  A bzImage would get any earlier vmlinux that
# had compressed to the same size.
for source; do :; done
case $source in
*.[cS]) ! grep -qsF .incbin -- "$source" || exec "$@" ;;
esac
exec ccache "$@"
