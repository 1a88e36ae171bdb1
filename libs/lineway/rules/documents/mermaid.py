"""Writes Mermaid flowcharts line by line. Every name stays plain text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineway.rules.documents.text import printable

# An underscore inside a word is plain; at its edge it starts emphasis.
_MERMAID_SPECIAL = re.compile(r"[^\w./-]|(?<![^\W_])_|_(?![^\W_])|^-")


class Arrow(NamedTuple):
    source: str
    target: str
    label: str
    dashed: bool = False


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
