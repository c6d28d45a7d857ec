#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Gate on functions that unwind, switch and move their stacks, and on awkward names.
. ./lib.sh

private_libc
gate loop --gate ./flow:loop -- ./flow shapes >/dev/null
gate jumps --gate ./flow:req_parse -- ./flow jumps
gate fibers --gate ./flow:step -- ./flow fibers >fibers.out
gate throw --gate ./throw:checked -- ./throw >throw.out
gate cart --gate-begin './throw:shop::Cart::add(int)' --gate-end ./throw:shop::Cart::add%return \
	-- ./throw >/dev/null
gate shop --gate ./shop:main.yields -- ./shop >shop.out
gate handover --gate ./shop:main.switches -- ./shop handover
gate version --gate /run/lib/libc.so.6:pthread_cond_signal -- \
	env LD_LIBRARY_PATH=/run/lib ./names libc 100
(ulimit -Sn 20; gate files --gate ./flow:loop -- bash -c 'ulimit -Sn' >files.out)
