#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions per read and entries wasted per snapshot, against fixed ceilings.
. "$(dirname "$0")/lib.sh"

APPEND=mitigations=off kselftests cost_bench
