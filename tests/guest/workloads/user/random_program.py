#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: random_program.py SEED

Write random-SEED.c, and in random-SEED.want what "bpfpmu func" is to say of its functions.

The functions are in assembly, so that a model of them knows each instruction.  Each takes
some fuel, passes on less, and does nothing once it has none; so any of them can call any.
"""
import json
import random
import sys
from dataclasses import dataclass, field

FUNCTIONS = 10
THREADS = 3
FUEL = 5

# One instruction each, which the kernel steps, emulates, or refuses to probe.
FILLERS = ["mov %eax, %eax", "nop", "nopl 0(%rax)", "lock incl counter(%rip)"]

# What runs inside the last three is libc's, so the model does not know their length.
ACTIONS = ["call"] * 6 + ["pointer", "loop", "switch", "catch", "throw", "signal"]


@dataclass
class Function:
    opening: list[str]
    actions: list[tuple[str, int]]
    ending: str
    successor: int
    calls: int = 0
    left: int = 0
    lengths: list[int | None] = field(default_factory=list)


class Thrown(Exception):
    pass


def invent(dice: random.Random) -> Function:
    return Function(
        opening=dice.choices(FILLERS, k=dice.randrange(3)),
        actions=[(dice.choice(ACTIONS), dice.randrange(FUNCTIONS))
                 for _ in range(dice.randrange(4))],
        ending=dice.choice(["ret", "ret", "tail", "tail_if", "tail_pointer"]),
        successor=dice.randrange(FUNCTIONS))


def assemble(number: int, function: Function) -> list[str]:
    lines = function.opening + ["test %edi, %edi", "jz 9f", "push %rbx", "lea -1(%rdi), %ebx"]
    for action, other in function.actions:
        arguments = ["mov %ebx, %edi", f"lea f{other}(%rip), %rsi"]
        if action == "loop":
            lines += [f"mov ${other + 1}, %ecx", "1: dec %ecx", "jnz 1b"]
        elif action == "switch":
            lines += ["lea 2f(%rip), %rax", "mov %ebx, %ecx", "and $1, %ecx", "jmp *(%rax,%rcx,8)",
                      ".pushsection .data; .balign 8; 2: .quad 3f, 4f, 0; .popsection",
                      "4: nop", "3:"]
        else:
            callee = {"call": f"f{other}", "pointer": "*%rsi"}.get(action, f"do_{action}")
            lines += arguments + [f"call {callee}"]

    endings: dict[str, list[str]] = {
        "ret": [],
        "tail": [f"jmp f{function.successor}"],
        "tail_if": ["test $1, %edi", f"jnz f{function.successor}"],
        "tail_pointer": [f"lea f{function.successor}(%rip), %rax", "jmp *%rax"],
    }
    lines += ["mov %ebx, %edi", "pop %rbx"] + endings[function.ending]
    return [f".type f{number}, @function", f"f{number}:", *lines, "9: ret",
            f".size f{number}, . - f{number}"]


def run_actions(functions: list[Function], function: Function, fuel: int) -> int | None:
    length = 0
    known = True
    for action, other in function.actions:
        inner: int | None = None
        if action == "loop":
            inner = 1 + 2 * (other + 1)
        elif action == "switch":
            inner = 4 + fuel % 2
        elif action in ("call", "pointer"):
            inner = run(functions, other, fuel)
            length += 3
        elif action == "throw" and fuel % 2:
            raise Thrown
        elif action != "throw":
            run_caught(functions, other, fuel)
        known &= inner is not None
        length += inner or 0
    return length if known else None


def run(functions: list[Function], number: int, fuel: int) -> int | None:
    """Make one call.  Returns its length, or None if that is not known."""
    function = functions[number]
    parts: list[int | None] = [len(function.opening) + 2]
    try:
        if not fuel:
            parts.append(1)
        else:
            fuel -= 1
            parts += [4, run_actions(functions, function, fuel)]
            jumps = function.ending != "ret" and (function.ending != "tail_if" or fuel % 2)
            parts.append({"ret": 0, "tail": 1}.get(function.ending, 2))
            parts.append(run(functions, function.successor, fuel) if jumps else 1)
    except Thrown:
        function.left += 1
        raise

    length = None if None in parts else sum(part or 0 for part in parts)
    function.calls += 1
    function.lengths.append(length)
    return length


def run_caught(functions: list[Function], number: int, fuel: int) -> None:
    try:
        run(functions, number, fuel)
    except Thrown:
        pass


def main() -> None:
    seed = int(sys.argv[1])
    dice = random.Random(seed)
    functions = [invent(dice) for _ in range(FUNCTIONS)]
    for number, function in enumerate(functions):
        # A direct jump to its own entry is a loop, and no call.
        if function.successor == number and function.ending != "ret":
            function.ending = "tail_pointer"

    with open(f"random-{seed}.c", "w") as source:
        lines = [line for pair in enumerate(functions) for line in assemble(*pair)]
        text = "\n".join([".pushsection .text", *lines, ".popsection"])
        names = ", ".join(f"f{number}" for number in range(FUNCTIONS))
        print(f"#define THREADS {THREADS}\n#define FUEL {FUEL}\n#define FUNCTIONS {names}\n"
              f'#include "random.h"\nasm({json.dumps(text)});', file=source)

    for number in list(range(FUNCTIONS)) * THREADS:
        run_caught(functions, number, FUEL)

    with open(f"random-{seed}.want", "w") as want:
        for number, function in enumerate(functions):
            row = {"function": f"./random-{seed}:f{number}", "calls": function.calls,
                   "left": function.left}
            if function.lengths and None not in function.lengths:
                lengths = [length or 0 for length in function.lengths]
                row |= {"min": min(lengths), "max": max(lengths)}
            print(json.dumps(row), file=want)


main()
