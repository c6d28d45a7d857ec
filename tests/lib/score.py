#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Score the JSON of "bpfpmu why" against the labels of the corpus of failures.

Usage: score.py LABELS LINUX-TREE RESULTS...

It prints a JSON line for each failure of the corpus that the results have.  "line" is "wrong" if
any of its rows names another line than the label's, "right" if some row names that one, and
otherwise "none".  "function" says whether some row's chain ends in the label's function.
"""
import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def is_labelled(place: Json, case: Json, tree: Path) -> bool:
    """A condition can be an inline function's, so any of the place's frames will do."""
    for frame in place.get("frames", []):
        for cause in case["cause"]:
            if (frame["file"], frame["function"]) == (cause["file"], cause["function"]):
                lines = (tree / frame["file"]).read_text().split("\n")
                if lines[frame["line"] - 1].strip() in cause["lines"]:
                    return True
    return False


def ends_in_function(row: Json, case: Json) -> bool:
    places = [row["decided"]] if "decided" in row else row["candidates"]
    names = {frame["function"] for place in places for frame in place.get("frames", [])}
    names.add(row["chain"][-1]["function"].split(".")[0])
    return any(cause["function"] in names for cause in case["cause"])


def score(case: Json, rows: list[Json], tree: Path) -> Json:
    verdicts = [is_labelled(row["decided"], case, tree) for row in rows if "decided" in row]
    return {
        "name": case["name"],
        "set": case["set"],
        "count": sum(row["count"] for row in rows),
        "function": any(ends_in_function(row, case) for row in rows),
        "line": "none" if not verdicts else "right" if all(verdicts) else "wrong",
    }


def main() -> None:
    labels, tree, *results = map(Path, sys.argv[1:])
    rows = [json.loads(line) for path in results for line in path.read_text().splitlines()]
    for case in json.loads(labels.read_text()):
        own = [row for row in rows if row["comm"] == case["name"]]
        if own:
            print(json.dumps(score(case, own, tree)))


if __name__ == "__main__":
    main()
