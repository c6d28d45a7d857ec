#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series' kselftests.
. "$(dirname "$0")/lib.sh"

mapfile -t programs < <(cd "$BUILD/programs/selftests" && printf '%s\n' *_test)

echo "# the debug kernel"
KERNEL=debug kselftests "${programs[@]}"

# Before v4 a PMI stops the LBR, and the driver restarts it.
echo "# the debug kernel, perfmon v3"
KERNEL=debug PMU=v3 kselftests snapshot_test

# Some of the inline paths exist only without lockdep.
echo "# the release kernel"
kselftests "${programs[@]}"
