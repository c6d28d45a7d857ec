# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites of perf's bperf share.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

PERF_TESTS=$TREE/tools/perf/tests/shell
BPERF_TESTS=("$PERF_TESTS"/stat_bperf_*.sh)
BPERF_TESTS=("${BPERF_TESTS[@]##*/}")

# run_bperf_tests TEST...: in one guest, leaving TEST.out and TEST.status here.  A perf
# in this directory comes first.
run_bperf_tests() {
	SMP=3 TIMEOUT=1500 guest "PATH=\$PWD:\$PATH; for test in $*; do
		timeout 200 $PERF_TESTS/\$test >\$test.out 2>&1; echo \$? >\$test.status
	done"
}
