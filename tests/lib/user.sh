# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites of user probes share.  $WORK gets the scripts of workloads/user/, which
# the guest runs, and the programs that they trace.
. "$(dirname "${BASH_SOURCE[0]}")/tool.sh"

SOURCES=$TOP/tests/guest/workloads/user
cp "$SOURCES"/*.sh "$SOURCES/shop/main.go" .

build_programs() {
	local flags=(-O2 -g -D_GNU_SOURCE -Wall -Wextra -Werror)

	gcc "${flags[@]}" "$SOURCES/flow.c" -o flow
	gcc "${flags[@]}" -fno-builtin "$SOURCES/names.c" -o names
	g++ "${flags[@]}" "$SOURCES/throw.cc" -o throw
	objcopy --only-keep-debug names names.debug
	objcopy --strip-all --add-gnu-debuglink=names.debug names names-stripped
	(cd "$SOURCES/shop" && GOCACHE=$BUILD/programs/go GOENV=off GOFLAGS=-buildvcs=false \
		/usr/bin/go build -o "$WORK/shop")
	strip shop -o shop-stripped
}

# row FILE FUNCTION CONDITION: of that function's line, in which $i is its instructions:u.
row() {
	holds "$1.json" "f(\"$2\") | .events.\"instructions:u\" as \$i | $3"
}

# calls FILE [FUNCTION COUNT]...: they all returned.
calls() {
	local file=$1 shift_by

	for ((shift_by = 1; $# > shift_by; shift_by = 2)); do
		shift $shift_by
		row "$file" "$1" "[.calls, .lost, .unfinished] == [$2, 0, 0]"
	done
}
