#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Trace programs that their paths do not lead to.
. ./lib.sh

mkdir /run/app
mkfifo /run/input
cp names /run/app/server

# start COMMAND...: a server, which calls serve() for each byte that goes to descriptor 3.
start() {
	"$@" </run/input >/run/output &
	server=$!
	exec 3>/run/input
	wait_for ready /run/output
	rm /run/output
}

# serve NAME ARGUMENT...: trace it for five calls, and its end.
serve() {
	(exec 3>&-; func "$1" -p "$server" "${@:2}") &
	wait_for attached "$1.err"
	printf 12345 >&3
	exec 3>&-
	wait
}

start unshare --mount sh -c 'mount -t tmpfs none /run/app && cp names /run/app/real &&
	ln -s /run/app/real /run/app/server && exec /run/app/server serve'
serve container "/proc/$server/root/run/app/server:serve" /run/app/server:serve

start /run/app/server serve
rm /run/app/server
cp throw /run/app/server
serve replaced /run/app/server:serve "/proc/$server/exe:serve"

# The breakpoints of the old contents must not land in the new.
cp names /run/app/server
func overwritten '/run/app/server:*' -- sh -c 'cp shop /run/app/server; /run/app/server' \
	>overwritten.out
cp names /run/app/server
func rebuilt /run/app/server:serve -- sh -c 'rm /run/app/server; cp names /run/app/server'
