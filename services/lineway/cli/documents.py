"""Writes trees, CSV, Markdown and Mermaid line by line, so an export can stream. Every name stays plain text."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import NamedTuple

from lineway.cli.terminal import printable

Row = Sequence[object]
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_BREAKS_CODE_SPAN = re.compile(r"[`|\\]|^ | $")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# An underscore inside a word is plain; at its edge it starts emphasis.
_MERMAID_SPECIAL = re.compile(r"[^\w./-]|(?<![^\W_])_|_(?![^\W_])|^-")


class Arrow(NamedTuple):
    source: str
    target: str
    label: str
    dashed: bool = False


class Branch(NamedTuple):
    name: str
    remark: str


def write(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def as_json(value: object) -> list[str]:
    return [json.dumps(value, indent=2)]


def section(heading: str, lines: Iterable[str]) -> list[str]:
    """Return the heading and its indented lines, or nothing if there are no lines."""
    indented = [f"  {line}" for line in lines]
    return ["", heading, *indented] if indented else []


def as_tree(root: str, branches: Mapping[str, Sequence[Branch]]) -> Iterator[str]:
    """Yield the lines below `root`. A name that occurs several times is expanded only where it is nearest the root."""
    nearest: dict[str, tuple[str, int] | None] = {root: None}
    for parent in (queue := [root]):
        for position, (name, _) in enumerate(branches.get(parent, ())):
            if name not in nearest:
                nearest[name] = parent, position
                queue.append(name)
    stack = [(root, 0, "")] if branches.get(root) else []
    while stack:
        parent, position, indent = stack.pop()
        (name, remark), last = branches[parent][position], position + 1 == len(branches[parent])
        is_nearest, has_children = nearest[name] == (parent, position), bool(branches.get(name))
        again = "  (expanded elsewhere)" if has_children and not is_nearest else ""
        yield printable(f"{indent}{'└── ' if last else '├── '}{name}  {remark}{again}")
        if not last:
            stack.append((parent, position + 1, indent))
        if has_children and is_nearest:
            stack.append((name, 0, indent + ("    " if last else "│   ")))


def as_csv(headings: Row, rows: Iterable[Row]) -> Iterator[str]:
    """Yield CSV lines. A cell that a spreadsheet would run as a formula gets a leading apostrophe."""

    # `writerow` returns whatever the file's `write` returns, which here is the line.
    writer = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n")))
    shown = printable if sys.stdout.isatty() else str
    for row in chain([headings], rows):
        yield writer.writerow([f"'{shown(cell)}" if _FORMULA.match(cell) else shown(cell) for cell in map(_text, row)])


def as_markdown(headings: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|---" * len(headings) + "|"
    for row in rows:
        yield f"| {' | '.join(markdown_text(_text(cell)) for cell in row)} |"


def markdown_text(text: str) -> str:
    text = printable(text)
    return _PUNCTUATION.sub(r"\\\g<0>", text) if not text or _BREAKS_CODE_SPAN.search(text) else f"`{text}`"


def as_mermaid(names: Iterable[str], arrows: Iterable[Arrow]) -> Iterator[str]:
    """Yield a flowchart of the arrows. `names` are drawn even if no arrow touches them."""
    ids: dict[str, str] = {}

    def node(name: str) -> str:
        if name in ids:
            return ids[name]
        ids[name] = f"n{len(ids)}"
        return f"{ids[name]}[{_mermaid_text(name)}]"

    yield "flowchart LR"
    yield from (f"  {node(name)}" for name in names)
    for source, target, label, dashed in arrows:
        yield f"  {node(source)} {'-.->' if dashed else '-->'}|{_mermaid_text(label)}| {node(target)}"


def _mermaid_text(text: str) -> str:
    return '"' + _MERMAID_SPECIAL.sub(lambda found: f"#{ord(found[0])};", printable(text)) + '"'


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(cell)
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)
