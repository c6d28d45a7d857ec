#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Take the commands and the code out of the manual, and compare what the commands print.

Usage: manual.py extract DIRECTORY PAGE...  write each literal block to DIRECTORY/ID; list them
       manual.py save DIRECTORY PAGE        write each block that starts with "// FILE" to FILE
       manual.py script PROMPT PAGE         print a script of the commands after PROMPT
       manual.py compare PROMPT PAGE FILE   compare that script's output with the page

A block's ID is PAGE/SECTION-NUMBER.  A block that starts with a prompt is a session: "$ " is
root's shell in the guest, and "host$ " a shell where the checkout is.

Output is compared by shape: spacing may differ, and so may a measured number, but not from
something to zero.  Two kinds of number are certain, and must be the same: one that the command
has too, such as dd's count, and a lone digit, as in "1 of 2 calls".  Neighbouring lines of one
shape, such as the bars of a histogram, stand for one or more.  A line "..." stands for any lines.
"""
import re
import shlex
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Iterator

PROMPT = re.compile(r"(host\$|\$) (.*)")
NUMBER = re.compile(r"0x[0-9a-f]+|\b[0-9]+(?:[.,][0-9]+)*(?:e[-+][0-9]+)?|(?<=CPU)[0-9]+")
LONE_DIGIT = re.compile(r"(?<![-\w.])[0-9](?= (?!times)[a-z])|^[0-9]$")
# A bar; or a row's function in perf report, bpfpmu tree and bpfpmu diff, which goes by the base.
VARIABLE_END = re.compile(r" #+$|(?<=\[k\]) .*|(?<=[0-9]%)  +[a-z_/].*|(?<= up)    .*")
END_OF_COMMAND = "\x1e"


@dataclass
class Block:
    name: str
    line: int
    text: str


@dataclass
class Command:
    prompt: str
    line: int
    text: str
    shown: list[str] = field(default_factory=list)


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def blocks(page: Path) -> Iterator[Block]:
    """The literal blocks of reStructuredText, or of perf's AsciiDoc."""
    lines = page.read_text().splitlines()
    seen: Counter[str] = Counter()
    section = "top"

    for i, line in enumerate(lines):
        if i > 7 and re.fullmatch(r"([-=])\1+", line) and len(lines[i - 1]) == len(line):
            section = re.sub(r"\W+", "-", lines[i - 1].lower()).strip("-")
        if i < 2 or lines[i - 1] or not line:
            continue
        before = lines[i - 2]
        if page.suffix == ".txt":
            if not line.startswith("  ") or before.startswith("  "):
                continue
            margin = 0
        elif before.endswith("::") and not before.startswith(".."):
            margin = indent(before)
        else:
            continue

        end = next((n for n in range(i, len(lines)) if lines[n] and indent(lines[n]) <= margin),
                   len(lines))
        seen[section] += 1
        yield Block(f"{page.stem}/{section}-{seen[section]}", i + 1,
                    textwrap.dedent("\n".join(lines[i:end])).rstrip() + "\n")


def commands(page: Path, prompt: str) -> list[Command]:
    found: list[Command] = []
    for block in blocks(page):
        if not PROMPT.match(block.text):
            continue
        for offset, line in enumerate(block.text.splitlines()):
            if match := PROMPT.match(line):
                found.append(Command(match[1], block.line + offset, match[2]))
            elif found[-1].text.endswith("\\"):
                found[-1].text += "\n" + line
            else:
                found[-1].shown.append(line)
    return [command for command in found if command.prompt == prompt]


def shape(line: str) -> str:
    """Without the numbers, a histogram's bar, or the symbol in a row of a profile."""
    return " ".join(NUMBER.sub("N", VARIABLE_END.sub("", line)).split())


def is_zero(number: str) -> bool:
    return not number.strip("0x.,")


def fits(command: Command, shown: str, line: str) -> bool:
    if shape(shown) != shape(line):
        return False
    for wanted, got in zip(NUMBER.finditer(shown), NUMBER.findall(line)):
        if wanted[0] in NUMBER.findall(command.text) or LONE_DIGIT.match(shown, wanted.start()):
            if got != wanted[0]:
                return False
        elif is_zero(got) and not is_zero(wanted[0]) and not wanted[0].startswith("0x"):
            return False
    return True


def matches(command: Command, output: list[str]) -> bool:
    output = [line for line in output if line.strip()]
    # How much of the output the lines so far can have matched.
    ends = {0}

    for form, group in groupby((line for line in command.shown if line.strip()), shape):
        alike = list(group)
        starts, ends = ends, set()
        for n in starts:
            if form == "...":
                ends.update(range(n, len(output) + 1))
            elif len(alike) > 1:
                while n < len(output) and shape(output[n]) == form:
                    n += 1
                    ends.add(n)
            elif n < len(output) and fits(command, alike[0], output[n]):
                ends.add(n + 1)
    return len(output) in ends


def write_script(session: list[Command]) -> None:
    print("exec 2>&1; manual_status=0")
    for command in session:
        print(f"(exit $manual_status); eval {shlex.quote(command.text)}; manual_status=$?")
        print(f"echo {END_OF_COMMAND}$manual_status")


def compare(page: Path, session: list[Command], transcript: str) -> bool:
    results = re.findall(f"(.*?){END_OF_COMMAND}([0-9]+)\n", transcript, re.DOTALL)
    if not session or len(results) != len(session):
        print(f"{transcript}\n{page}: {len(results)} results of {len(session)} commands")
        return False

    good = True
    following = [command.text for command in session[1:]] + [""]
    for command, after, (output, status) in zip(session, following, results):
        # bpfpmu why exits with the status of a command that is meant to fail.
        may_fail = after == "echo $?" or command.text.startswith("bpfpmu why")
        if not matches(command, output.splitlines()) or (status != "0" and not may_fail):
            good = False
            print(f"{page}:{command.line}: {command.text}", "The page shows:", *command.shown,
                  f"It exited with {status}, and printed:", output, sep="\n")
    return good


def extract(directory: Path, pages: list[str]) -> None:
    for block in (block for page in pages for block in blocks(Path(page))):
        (directory / block.name).parent.mkdir(parents=True, exist_ok=True)
        (directory / block.name).write_text(block.text)
        print("session" if PROMPT.match(block.text) else "other", block.name)


def save(directory: Path, page: Path) -> None:
    for block in blocks(page):
        if match := re.match(r"// (\S+)\n", block.text):
            (directory / match[1]).write_text(block.text)


def main(args: list[str]) -> None:
    if len(args) > 2 and args[0] == "extract":
        extract(Path(args[1]), args[2:])
    elif len(args) == 3 and args[0] == "save":
        save(Path(args[1]), Path(args[2]))
    elif len(args) == 3 and args[0] == "script":
        write_script(commands(Path(args[2]), args[1]))
    elif len(args) == 4 and args[0] == "compare":
        page, transcript = Path(args[2]), Path(args[3]).read_text(errors="replace")
        sys.exit(not compare(page, commands(page, args[1]), transcript))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
