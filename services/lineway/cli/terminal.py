"""Output for people. Names come from producers and files, so they are never taken as markup or control codes."""

import json
from collections.abc import Iterable, Sequence

from msgspec import to_builtins
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lineway.rules.documents.text import counted as counted
from lineway.rules.documents.text import printable as printable

notes = Console(stderr=True)


def tell(message: str) -> None:
    """Print a remark on standard error, above any progress bar."""
    notes.out(printable(message), highlight=False)


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))


def print_json(value: object) -> None:
    print(json.dumps(to_builtins(value), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(cell)) for cell in row))
    # In a pipe a row stays on one line, for grep.
    Console(width=None if Console().is_terminal else 10_000).print(table)
