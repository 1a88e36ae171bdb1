"""Prints documents line by line, so an export can stream, and writes the trees that only a terminal shows."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineway.cli.terminal import printable


class Branch(NamedTuple):
    name: str
    label: str
    remark: str


def write(lines: Iterable[str]) -> None:
    """Print the lines. A file or pipe gets UTF-8, and a terminal no control codes, which a CSV cell may hold."""
    if sys.stdout.isatty():
        sys.stdout.writelines("\n".join(map(printable, line.split("\n"))) + "\n" for line in lines)
    else:
        sys.stdout.flush()
        for line in lines:
            sys.stdout.buffer.write(f"{line}\n".encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


def section(heading: str, lines: Iterable[str]) -> list[str]:
    """Return the heading and its indented lines, or nothing if there are no lines."""
    indented = [f"  {line}" for line in lines]
    return ["", heading, *indented] if indented else []


def as_tree(root: str, branches: Mapping[str, Sequence[Branch]]) -> Iterator[str]:
    """Yield the lines below `root`. A name that occurs several times is expanded only where it is nearest the root."""
    nearest: dict[str, tuple[str, int] | None] = {root: None}
    for parent in (queue := [root]):
        for position, (name, *_) in enumerate(branches.get(parent, ())):
            if name not in nearest:
                nearest[name] = parent, position
                queue.append(name)
    stack = [(root, 0, "")] if branches.get(root) else []
    while stack:
        parent, position, indent = stack.pop()
        (name, label, remark), last = branches[parent][position], position + 1 == len(branches[parent])
        is_nearest, has_children = nearest[name] == (parent, position), bool(branches.get(name))
        again = "  (expanded elsewhere)" if has_children and not is_nearest else ""
        yield f"{indent}{'└── ' if last else '├── '}{label}  {remark}{again}".rstrip()
        if not last:
            stack.append((parent, position + 1, indent))
        if has_children and is_nearest:
            stack.append((name, 0, indent + ("    " if last else "│   ")))
