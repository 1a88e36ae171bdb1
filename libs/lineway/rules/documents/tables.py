"""Writes tables as CSV or Markdown line by line, so an export can stream. Every cell stays plain text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace

from lineway.rules.documents.text import printable

Row = Sequence[object]
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_BREAKS_CODE_SPAN = re.compile(r"[`|\\]|^ | $")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def as_csv(headings: Row, rows: Iterable[Row]) -> Iterator[str]:
    """Yield CSV lines. A cell that a spreadsheet would run as a formula gets a leading apostrophe."""

    # `writerow` returns whatever the file's `write` returns, which here is the line.
    writer = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n")))
    for row in chain([headings], rows):
        yield writer.writerow([f"'{cell}" if _FORMULA.match(cell) else cell for cell in map(_text, row)])


def as_markdown(headings: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|---" * len(headings) + "|"
    for row in rows:
        yield f"| {' | '.join(markdown_text(_text(cell)) for cell in row)} |"


def markdown_text(text: str) -> str:
    text = printable(text)
    return _PUNCTUATION.sub(r"\\\g<0>", text) if not text or _BREAKS_CODE_SPAN.search(text) else f"`{text}`"


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(cell)
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)
