# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites of bpfpmu stat share.
. "$(dirname "${BASH_SOURCE[0]}")/tool.sh"

# Run commands in a guest that has sessions.sh, an event $UMASK that "sharing brief"
# makes, and "count NAME ARGUMENT...", which leaves JSON in NAME and messages in NAME.err.
in_guest() {
	guest ". $TOP/scripts/guest/sessions.sh; UMASK=$UMASK
		count() { bpfpmu stat --json -o \$1 \"\${@:2}\" 2>\$1.err || { cat \$1.err; false; }; }
		$1"
}
