#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Trace programs that unwind, switch and move their stacks.  NAME.out is their output.
. ./lib.sh

cases=(shapes jumps fibers others)
./flow "${cases[@]}" >flow.plain
./throw >throw.plain
./shop >shop.plain

# The second copy is not followed, but has the breakpoints too.
func flow './flow:*' -- ./flow "${cases[@]}" >flow.out
func throw ./throw:checked ./throw:catches ./throw:shop::Cart::add './throw:shop::Cart::add(int)' \
	'./throw:shop::Cart::size() const' ./throw:shop::twice './throw:shop::twice<double>' \
	'./throw:shop::Cart::operator<' -- ./throw >throw.out
func shop './shop:main.*' ./shop:example.org/shop/ledger.{Add,Double,'(*Book).Post'} \
	./shop-stripped:main.descend -- sh -c './shop; ./shop-stripped' >shop.out

func bystander './flow:*' './throw:*' './shop:main.*' -- \
	sh -c 'until [ -e /run/done ]; do sleep 0.2; done' &
wait_for attached bystander.err
{ ./flow "${cases[@]}"; ./throw; ./shop; } >bystander.out
touch /run/done
wait $!
