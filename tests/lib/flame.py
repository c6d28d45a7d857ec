#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print the frames of a flame graph as JSON lines, once an XML parser has read it.

Usage: flame.py FILE
"""
import json
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"

root = ElementTree.parse(sys.argv[1]).getroot()
assert len(list(root.iter(SVG + "script"))) == 1
for element in root.iter():
    assert not any(key.startswith("on") or key.endswith("href") for key in element.attrib)

for frame in root.findall(f"{SVG}g/{SVG}g"):
    print(json.dumps({
        "function": frame.findtext(SVG + "desc"), "depth": int(frame.attrib["data-depth"]),
        "x": float(frame.attrib["data-x"]), "width": float(frame.attrib["data-w"]),
        "fill": frame[1].attrib["fill"],
    }))
