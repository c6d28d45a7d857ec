# SPDX-License-Identifier: GPL-2.0
"""Write the vendors' events of the cores as C, for vendor.c.

Usage: vendor_tables.py tools/perf/pmu-events ARCH

perf's jevents.py turns each event into terms, so that the two tools cannot differ.  Its own
output has descriptions, metrics and uncore events too, and is many times as large.
"""
import csv
import importlib
import json
import sys
import zlib
from pathlib import Path


def rows(jevents, model):
    """For each event: its name, its PMU if the cores differ, its terms, its scale and unit."""
    for path in sorted(model.glob("*.json")):
        entries = json.loads(path.read_bytes())
        for entry in entries if isinstance(entries, list) else []:
            pmu = entry.get("Unit", "")
            if "MetricExpr" in entry or pmu and not pmu.startswith("cpu_"):
                continue
            event = jevents.JsonEvent(entry)
            if event.name:
                yield event.name, pmu, event.event, event.unit or ""


def write_table(symbol, events):
    """Compressed, as one CPU needs only one table.  Each field ends with a NUL."""
    text = "".join(f"{field}\0" for event in sorted(events) for field in event).encode()
    packed = zlib.compress(text)
    print(f"static const struct table {symbol} = {{ {len(text)}, {len(packed)},")
    for start in range(0, len(packed), 24):
        print('\t"' + "".join(f"\\{byte:o}" for byte in packed[start:start + 24]) + '"')
    print("};")


def main(source, arch):
    sys.path.insert(0, source)
    jevents = importlib.import_module("jevents")
    top = Path(source, "arch", arch)
    models = []

    # vendor.c can tell only these CPUs apart.
    if arch in ("x86", "arm64"):
        jevents.preprocess_arch_std_files(str(top))
        lines = csv.reader((top / "mapfile.csv").read_text().splitlines()[1:])
        models = [(line[0], line[2]) for line in lines if line and line[0][0] != "#"]

    symbols = {}
    for _, model in models:
        if model not in symbols:
            symbols[model] = f"table_{len(symbols)}"
            write_table(symbols[model], rows(jevents, top / model))

    print("static const struct model models[] = {")
    for cpu_id, model in models:
        print(f"\t{{ {json.dumps(cpu_id)}, {json.dumps(model)}, &{symbols[model]} }},")
    print("\t{ }\n};")


if __name__ == "__main__":
    main(*sys.argv[1:])
