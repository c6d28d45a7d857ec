#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: real.sh own|libc NAME...
# Run some of Debian's programs, plainly and with every function traced: their own, or libc's.
# They are copies, so that this script and the tools run without breakpoints.
. ./lib.sh

declare -A path=(
	[bash]=/bin/bash [python]=/usr/bin/python3 [gofmt]=/usr/bin/gofmt [apt]=/usr/bin/apt-config
)
# Each uses longjmp, signals, threads or exceptions, and fails in the end.
# shellcheck disable=SC2016 # that bash expands it
bash=(-c 'trap "echo caught" USR1; kill -USR1 $$; f() { return 3; }; f; echo $? $(echo sub)
	(: $((1 / 0))) 2>&-; exit 7')
python=(-ISc 'import _thread as t, sys
done = t.allocate_lock(); done.acquire()
t.start_new_thread(lambda: (print(sum(range(9))), done.release()), ()); done.acquire()
try: 1 / 0
except ZeroDivisionError as e: print(e)
sys.exit(5)')
gofmt=(main.go absent.go)
apt=(-c /dev/null -o Test::Value=7 shell VALUE Test::Value/i)
export bash python gofmt apt

whose=$1
private_libc
for name in "${@:2}"; do
	declare -n arguments=$name
	cp "${path[$name]}" "/run/$name"
	targets=("/run/$name:*")
	if [ "$whose" = libc ]; then
		targets=('/run/lib/libc.so.6:*')
	elif [ "$name" = apt ]; then
		cp /usr/lib/x86_64-linux-gnu/libapt-pkg.so.6.0 /run/lib
		targets=('/run/lib/libapt-pkg.so.6.0:*')
	fi

	# shellcheck disable=SC2016 # that sh expands it
	run=(sh -c 'LD_LIBRARY_PATH=/run/lib "$@" 2>&1; echo "status $?"' - "/run/$name")
	"${run[@]}" "${arguments[@]}" >"$name-$whose.plain"
	func "$name-$whose" "${targets[@]}" -- "${run[@]}" "${arguments[@]}" >"$name-$whose.out"
	unset -n arguments
done
