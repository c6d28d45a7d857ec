#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: alone
# The series' kselftests, on the default PMU.  kinds.sh has the other PMUs.
. "$(dirname "$0")/../lib/suite.sh"

# These kinds of probe share their holds with others, so most of their tests are for a full run.
variants=(kprobe_session{,_return} fsession{,_multi}{,_return} f{entry,exit}_multi)

all_on_the_debug_kernel() (
	use_kernel debug
	cd "$PROGRAMS/selftests"
	mapfile -t programs < <(printf '%s\n' *_test | grep -vx -e topdown_test -e gate_pebs_test)
	cd "$TOP"
	full || programs=("${programs[@]/#hold_test/hold_test ${variants[*]/#/-V }}"
		"hold_test -t loses_nothing_to_its_program")
	TIMEOUT=1800 kselftests "${programs[@]}"
)

echo "# the debug kernel"
all_on_the_debug_kernel

# Some of the inline paths exist only without lockdep.
echo "# the release kernel"
kselftests read_test short_test batch_test snapshot_test \
	"hold_test -t refuses_nested_probes -t nmi_in_a_hold_is_refused"

echo "# the release kernel, with full preemption"
APPEND=preempt=full kselftests preempt_test

full || exit 0

# Calls and returns go through thunks, and the JIT's calls are longer.
echo "# the release kernel, with call depth tracking"
APPEND=retbleed=stuff kselftests "hold_test -t loses_nothing_to_its_program -t a_full_trampoline_holds"
