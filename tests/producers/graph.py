"""Captures in, and exported graphs out in a short form that is the same for every capture."""

import gzip
import json
import re
from pathlib import Path

CAPTURES = Path(__file__).with_name("captures")
# These captures are kept for the states of their runs, and have no truth file for their lineage.
FAILURES = Path(__file__).with_name("failures")
# Paths end up in the events, so captures are made in a fixed folder that says nothing of the machine.
FOLDER = Path("/tmp/lineway-capture")

SHORT_NAMES = {
    rf"^file:{FOLDER}/(spark-warehouse|lake)\.default\.": r"\1 ",
    rf"^file:{FOLDER}/(?=in/|out/)": "",
    r'^"?(postgres|kafka|mysql)://(127\.0\.0\.1|localhost):\d+"?\.': r"\1 ",
}


def read_capture(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def short(fqn):
    for pattern, replacement in SHORT_NAMES.items():
        fqn = re.sub(pattern, replacement, fqn)
    return fqn


def records(export, kind):
    return [record for record in export if record["record"] == kind]


def pipelines(export):
    return sorted(record["fqn"] for record in records(export, "pipeline"))


def edges(export, pipeline):
    """{(source, target): column edges}. `a>b` is DIRECT, and `a~b` INDIRECT, where `*` is the whole table."""
    found = [edge for edge in records(export, "edge") if edge["pipeline"] == pipeline]
    assert all(edge["current"] for edge in found), "no captured job replaces its own work"
    arrows = {"DIRECT": ">", "INDIRECT": "~"}
    return {
        (short(edge["source"]), short(edge["target"])): " ".join(
            sorted(column["source"] + arrows[column["type"]] + (column["target"] or "*") for column in edge["columns"])
        )
        for edge in found
    }
