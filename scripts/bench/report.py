#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Put the figures of two kernels side by side, and the tools' beside their peers'.

Usage: report.py DIRECTORY tcg|kvm PMU

Reads KERNEL-BOOT.txt there, and writes table.txt, bench.json, chart.svg and sessions.svg.
"""
import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

BOOTS = {
    "off": "mitigations=off",
    "default": "default mitigations",
    "thunks": "return thunks",
}

# For what stock lacks: the start of our name, and of the nearest that it has.
STAND_INS = {
    "at_probe_": "snapshot_",
    "held_": "empty_",
    "batch_of_4": "read_value_of_4",
    "gate": "filter",
}

# Units whose stock figure is of another tool, on our kernel.
OTHER_TOOLS = {
    "with_32_sessions": "plain perf stat",
}

# The most instructions that each may add, emulated and with mitigations=off,
# and the peers that do the nearest job.
TARGETS = {
    "tool_func": (700, ("tool_bpftrace_fentry", "tool_bpftrace_kprobe")),
    "tool_func_of_100": (800, ("tool_function_graph_of_100",)),
    "tool_record_gate": (700, ()),
    "read_value": (100, ()),
}
# The backport has no fsession.multi.
TARGETS_ON_6_12 = {"tool_func_of_100": 1400}

# What "bpfpmu stat" may add to a context switch: for one session of a process, and
# for more sessions, as a multiple of one's.
PER_SWITCH = "instructions_added_per_switch"
SWITCH_TARGET, SESSIONS_TARGET = 650, 1.25
SESSIONS = (1, 8, 32)

# The kinds of probe in the chart.  The table has the variants of these too.
CHARTED = ("fentry", "fexit", "kprobe", "kretprobe", "kprobe_multi",
           "kretprobe_multi", "raw_tracepoint", "tracepoint")

Figures = dict[tuple[str, str], int]


@dataclass
class Row:
    boot: str
    unit: str
    name: str
    stock_name: Optional[str]
    stock: Optional[int]
    ours: int
    ratio: Optional[float]


def read_run(path: Path) -> tuple[dict[str, str], Figures]:
    facts: dict[str, str] = {}
    figures: Figures = {}
    for line in path.read_text().splitlines():
        first, _, rest = line.partition(" ")
        if first in ("version", "mitigations"):
            facts[first] = rest
        else:
            name, value = rest.split()
            figures[first, name] = int(value)
    return facts, figures


def compare(boot: str, stock: Figures, ours: Figures) -> list[Row]:
    rows = []
    for (unit, name), value in ours.items():
        names = [name] + [theirs + name.removeprefix(mine)
                          for mine, theirs in STAND_INS.items()
                          if name.startswith(mine)]
        match = next((n for n in names if (unit, n) in stock), None)
        base = stock[unit, match] if match else None
        rows.append(Row(boot, unit, name, match, base, value,
                        round(value / base, 2) if base else None))
    return rows


def format_targets(stock: Figures, ours: Figures,
                   targets: dict[str, int]) -> list[str]:
    def line(label: str, figures: Figures, name: str) -> str:
        return (f"{label.replace('tool_', ''):48} {figures['instructions', name]:>6}"
                f"  {figures.get(('msr_accesses', name), '-'):>6}")

    title = f"instructions added to a call, {BOOTS['off']}"
    lines = ["", f"{title:48} {'added':>6}  {'MSRs':>6} {'target':>6}"]
    for name, (_, peers) in TARGETS.items():
        lines.append(line(f"  {name}", ours, name))
        if name in targets:
            met = ours["instructions", name] <= targets[name]
            lines[-1] += f" {targets[name]:>6}{'' if met else '  missed'}"
        lines += [line(f"    peer: {peer}", ours, peer) for peer in peers]
        if ("instructions", name) in stock:
            lines.append(line("    peer: stock", stock, name))
    return lines


def by_sessions(stock: Figures, ours: Figures, mode: str) -> dict[str, list[int]]:
    tools = (("perf stat", stock, "plain_"), ("perf stat --bpf-counters", stock, ""),
             ("bpfpmu stat", ours, ""))
    return {tool: [figures[PER_SWITCH, f"{prefix}{mode}_{n}"] for n in SESSIONS]
            for tool, figures, prefix in tools
            if (PER_SWITCH, f"{prefix}{mode}_1") in figures}


def format_switches(stock: Figures, ours: Figures, with_targets: bool) -> list[str]:
    title = f"{PER_SWITCH.replace('_', ' ')}, {BOOTS['off']}"
    lines = ["", f"{title:48}" + "".join(f" {n:>6}" for n in SESSIONS) + "  sessions",
             "  (perf is unpatched, and all are on our kernel)"]
    for mode in (name.removesuffix("_1") for unit, name in ours
                 if unit == PER_SWITCH and name.endswith("_1")):
        for tool, costs in by_sessions(stock, ours, mode).items():
            lines.append(f"  {mode:18}{tool:28}" + "".join(f" {n:>6}" for n in costs))
        if with_targets:
            most = SWITCH_TARGET if mode == "this_process" else costs[0]
            met = costs[0] <= most and max(costs) <= costs[0] * SESSIONS_TARGET
            lines[-1] += (f"  target: {f'{most}, and ' if mode == 'this_process' else ''}"
                          f"{SESSIONS_TARGET} times one{'' if met else '  missed'}")
    return lines


def format_rows(rows: list[Row]) -> list[str]:
    def shown(value: Optional[int]) -> str:
        return "-" if value is None else str(value)

    # These go beside the instructions, and the tools are with the targets.
    msrs = {(row.boot, row.name): row for row in rows if row.unit == "msr_accesses"}
    rows = [row for row in rows
            if row.unit not in ("msr_accesses", PER_SWITCH) and not row.name.startswith("tool_")]
    lines = []
    for boot, unit in dict.fromkeys((row.boot, row.unit) for row in rows):
        title = f"{unit.replace('_', ' ')}, {BOOTS[boot]}"
        lines += ["", f"{title:48} {'stock':>6}  {'ours':>6} {'ratio':>6}"]
        if unit == "instructions" and msrs:
            lines[-1] += "  MSRs: stock  ours"
        if unit in OTHER_TOOLS:
            lines.append(f"  ({OTHER_TOOLS[unit]} and bpfpmu stat, on our kernel)")
        for row in rows:
            if (row.boot, row.unit) != (boot, unit):
                continue
            mark = " " if row.stock_name in (None, row.name) else "*"
            ratio = "-" if row.ratio is None else f"{row.ratio:.2f}"
            lines.append(f"  {row.name:46} {shown(row.stock):>6}{mark} "
                         f"{row.ours:>6} {ratio:>6}")
            msr = msrs.get((boot, row.name))
            if unit == "instructions" and msr:
                lines[-1] += f" {shown(msr.stock):>12} {msr.ours:>5}"
    return lines


class Chart:
    """Groups of horizontal bars, from the top down."""

    SERIES = (("stock", "#999999"), ("ours", "#0072b2"),
              ("ours, with the flag or the batch", "#d55e00"))
    LINES = {"perf stat": "#666666", "perf stat --bpf-counters": "#d55e00",
             "bpfpmu stat": "#0072b2"}
    LEFT, LENGTH, BAR = 150, 420, 12

    def __init__(self, source: str) -> None:
        self.shapes: list[str] = []
        self.y = 20
        self.text(10, source)

    def legend(self) -> None:
        self.y += 12
        for i, (name, colour) in enumerate(self.SERIES):
            self.bar(10 + 80 * i, self.BAR, colour, name)
        self.y += 10

    def text(self, x: float, text: str, style: str = "") -> None:
        self.shapes.append(f'<text x="{x:g}" y="{self.y}"{style}>{text}</text>')

    def bar(self, x: float, width: float, colour: str, label: str) -> None:
        self.shapes.append(f'<rect x="{x:g}" y="{self.y}" width="{width:g}" '
                           f'height="{self.BAR - 1}" fill="{colour}"/>')
        self.text(x + width + 4, label, ' dy="10"')

    def panel(self, title: str, groups: dict[str, list[Optional[int]]]) -> None:
        top = max((v or 0 for g in groups.values() for v in g), default=0)
        if not top:
            return
        self.y += 30
        self.text(10, title, ' font-weight="bold"')
        for name, values in groups.items():
            self.y += 8
            self.text(10, name, ' dy="16"')
            for value, (_, colour) in zip(values, self.SERIES):
                if value is not None:
                    self.bar(self.LEFT, round(value * self.LENGTH / top),
                             colour, str(value))
                    self.y += self.BAR

    def lines(self, title: str, series: dict[str, list[int]]) -> None:
        """Each has a value for each of SESSIONS."""
        left, width, height = 60, 330, 130
        top = max(max(values) for values in series.values())
        self.y += 30
        self.text(10, title, ' font-weight="bold"')
        self.y += height + 14
        self.shapes.append(f'<path d="M{left} {self.y - height}v{height}h{width}" '
                           f'fill="none" stroke="black"/>')
        self.text(left - 6, "0", ' text-anchor="end"')
        self.text(left - 6, str(top), f' text-anchor="end" dy="{8 - height}"')
        xs = [left + width * n / SESSIONS[-1] for n in SESSIONS]
        for x, n in zip(xs, SESSIONS):
            self.text(x, str(n), ' text-anchor="middle" dy="14"')

        free = -height
        for name, values in sorted(series.items(), key=lambda item: -item[1][-1]):
            colour = self.LINES[name]
            points = " ".join(f"{x:g},{self.y - height * value / top:g}"
                              for x, value in zip(xs, values))
            self.shapes.append(f'<polyline points="{points}" fill="none" '
                               f'stroke="{colour}" stroke-width="2"/>')
            free = max(free, -round(height * values[-1] / top)) + 12
            self.text(left + width + 8, f"{name}: {values[-1]}",
                      f' dy="{free - 8}" fill="{colour}"')
        self.y += 16

    def svg(self) -> str:
        return "\n".join([
            f'<svg xmlns="http://www.w3.org/2000/svg" width="620" '
            f'height="{self.y + 12}" font-family="sans-serif" font-size="11">',
            '<rect width="100%" height="100%" fill="white"/>',
            *self.shapes, "</svg>\n"])


def draw_chart(stock: Figures, ours: Figures, source: str) -> str:
    def bars(unit: str, name: str, better: str = "") -> list[Optional[int]]:
        return [stock.get((unit, name)), ours.get((unit, name)),
                ours.get((unit, better))]

    chart = Chart(f"{source} With {BOOTS['off']}.")
    chart.legend()
    chart.panel("LBR entries wasted per snapshot", {
        kind: bars("wasted_entries", f"snapshot_{kind}", f"at_probe_{kind}")
        for kind in CHARTED})
    chart.panel("Instructions per read", {
        "one count": bars("instructions", "read"),
        "one count with times": bars("instructions", "read_value"),
        "four with times": bars("instructions", "read_value_of_4", "batch_of_4")})
    return chart.svg()


def draw_sessions(stock: Figures, ours: Figures, source: str) -> str:
    chart = Chart(f"{source} With {BOOTS['off']}.")
    chart.lines("Instructions added to a context switch, by the sessions that count its process",
                by_sessions(stock, ours, "this_process"))
    return chart.svg()


def main(directory: Path, accel: str, pmu: str) -> None:
    runs = {(kernel, boot): read_run(directory / f"{kernel}-{boot}.txt")
            for kernel in ("stock", "release") for boot in BOOTS}
    rows = [row for boot in BOOTS for row in
            compare(boot, runs["stock", boot][1], runs["release", boot][1])]
    facts, ours = runs["release", "off"]
    source = f"Linux {facts['version']}, " + (
        "on the host's PMU through KVM." if accel == "kvm" else
        "emulated." if pmu == "on" else f"emulated, with PMU={pmu}.")

    stock = runs["stock", "off"][1]
    targets = {name: most for name, (most, _) in TARGETS.items()}
    if facts["version"].startswith("6.12."):
        targets |= TARGETS_ON_6_12
    if accel == "kvm":
        targets = {}

    (directory / "table.txt").write_text("\n".join([
        source, "* stock lacks it, and the figure is of its nearest",
        *format_targets(stock, ours, targets), *format_rows(rows),
        *format_switches(stock, ours, bool(targets)), ""]))
    (directory / "chart.svg").write_text(draw_chart(stock, ours, source))
    (directory / "sessions.svg").write_text(draw_sessions(stock, ours, source))
    (directory / "bench.json").write_text(json.dumps({
        "linux": facts["version"],
        "emulated": accel != "kvm",
        "pmu": pmu,
        "mitigations": {b: runs["release", b][0]["mitigations"] for b in BOOTS},
        "targets": targets,
        "figures": [asdict(row) for row in rows],
        "plain_perf_stat": {name.removeprefix("plain_"): value
                            for (unit, name), value in stock.items()
                            if unit == PER_SWITCH and name.startswith("plain_")},
    }, indent=1) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
