"""Writes the edges of a graph reply as CSV, Markdown or Mermaid."""

from collections.abc import Iterable, Iterator

from lineway.rules.documents.mermaid import Arrow, as_mermaid
from lineway.rules.documents.tables import Row, as_csv, as_markdown
from lineway.rules.documents.text import Json

_EDGE_HEADINGS = ["Source", "Target", "Pipeline", "Current", "Last seen"]
_COLUMN_HEADINGS = ["Source column", "Target column", "Type", "Subtypes", "Masking"]


def edge_document(form: str, starts: Iterable[str], edges: Iterable[Json], columns: bool) -> Iterator[str]:
    """Yield the edges as lines of CSV, Markdown or Mermaid. `starts` are drawn even if they have no edge."""
    if form == "mermaid":
        arrows = (
            Arrow(
                edge["source"],
                edge["target"],
                (columns and columns_label(edge)) or edge["pipeline"],
                not edge["current"],
            )
            for edge in edges
        )
        return as_mermaid(starts, arrows)
    as_table = as_csv if form == "csv" else as_markdown
    headings = _EDGE_HEADINGS + _COLUMN_HEADINGS * columns + ["Basis"] + ["Broken"] * columns
    return as_table(headings, (row for edge in edges for row in _rows(edge, columns)))


def _rows(edge: Json, columns: bool) -> list[Row]:
    """Return one row for the edge or, with `columns`, one for each of its column edges."""
    row = [edge[field] for field in ("source", "target", "pipeline", "current", "lastSeen")]
    if not columns or not edge["columns"]:
        return [row + [None] * len(_COLUMN_HEADINGS) * columns + [edge["basis"]] + [None] * columns]
    return [
        [*row[:3], each.get("current", row[3]), row[4]]
        + [each[field] for field in ("source", "target", "type", "subtypes", "masking")]
        + [edge["basis"], each["broken"]]
        for each in edge["columns"]
    ]


def columns_label(edge: Json) -> str:
    return ", ".join(column_edges(edge["columns"] or (), mark_past=edge["current"]))


def column_edges(columns: Iterable[Json], mark_past: bool = False) -> list[str]:
    def remarks(column: Json) -> str:
        how = [each.lower() for each in column["subtypes"] if each != "IDENTITY"] + ["masked"] * column["masking"]
        how += ["past"] * (mark_past and not column.get("current", True))
        how += ["broken: the source column is gone"] * column["broken"]
        return f" ({', '.join(how)})" if how else ""

    return [f"{each['source']} → {each['target'] or '*'}{remarks(each)}" for each in columns]
