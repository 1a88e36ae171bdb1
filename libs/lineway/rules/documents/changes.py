"""Writes what changed in a period as one table of CSV or Markdown, newest first."""

from collections.abc import Iterator
from datetime import datetime

from lineway.rules.documents.edges import column_edges
from lineway.rules.documents.tables import Row, as_csv, as_markdown
from lineway.rules.documents.text import Json, format_time

HEADINGS = ["Time", "Change", "Asset", "Source", "Pipeline", "Job", "Run id", "Detail"]


def changes_document(form: str, reply: Json) -> Iterator[str]:
    """Yield the lines for a reply that has `failed`, `schemas`, `edges` and `stopped`."""
    dated = sorted(_dated_rows(reply), key=lambda each: datetime.fromisoformat(each[0]), reverse=True)
    return (as_csv if form == "csv" else as_markdown)(HEADINGS, ([format_time(time), *row] for time, row in dated))


def _dated_rows(reply: Json) -> Iterator[tuple[str, Row]]:
    for each in reply["failed"]:
        run, step = each["run"], each["failedStep"]
        change = "run aborted" if run["state"] == "ABORT" else "run failed"
        detail = f"{step['job']}: {step['error'] or 'failed'}" if step else run["error"]
        yield each["at"], [change, None, None, run["pipeline"], run["job"], run["runId"], detail]
    for each in reply["schemas"]:
        change = "dropped" if each["dropped"] else "columns changed"
        yield each["at"], [change, each["fqn"], None, None, None, None, "; ".join(_of_schema(each))]
    for each in reply["edges"]:
        detail = "; ".join(_of_edge(each)) if each["change"] == "changed" else None
        yield each["at"], [f"edge {each['change']}", *_edge_cells(each), None, None, detail]
    for each in reply["stopped"]:
        detail = "The pipeline's latest complete run did not report it."
        yield each["lastSeen"], ["edge last seen", *_edge_cells(each), each["job"], None, detail]


def _edge_cells(edge: Json) -> Row:
    return [edge["target"], edge["source"], edge["pipeline"]]


# These two use words, because a spreadsheet takes a cell that begins with a plus or a minus for a formula.
def _of_schema(change: Json) -> Iterator[str]:
    for field, words in (("removed", "removed"), ("added", "added"), ("noLongerSeen", "no longer seen:")):
        yield from (f"{words} {name}" for name in change[field])
    yield from (f"retyped {each['name']}: {each['before']} → {each['after']}" for each in change["retyped"])


def _of_edge(change: Json) -> Iterator[str]:
    for side in ("removed", "added"):
        yield from (f"{side} {each}" for each in column_edges(change[f"{side}Columns"]))
