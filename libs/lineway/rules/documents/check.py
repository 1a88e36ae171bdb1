"""Writes a check of changed SQL as Markdown for a pull request."""

from collections.abc import Callable, Iterator

from lineway.rules.documents.impact import HEADINGS, affected_rows, commands_of, place_of
from lineway.rules.documents.tables import as_markdown, markdown_text
from lineway.rules.documents.text import Json, counted

_OF_A_COLUMN = {"recomputed": "is computed differently"}
_OF_A_TABLE = {
    "added": "The table is new",
    "dropped": "The table is dropped",
    "renamed": "The table is renamed",
    "rows": "Its rows change, and so every column does",
    "unknown": "Any column may change",
}
_ROWS_OF_A_TABLE = 100


def summary(reply: Json) -> str:
    tables = reply["tables"]
    if reply["verdict"] == "affected":
        assets = {each["fqn"] for table in tables for each in table["assets"]}
        jobs = {(each["namespace"], each["name"]) for table in tables for each in table["jobs"]}
        text = f"The change reaches {counted(len(assets), 'asset')} and {counted(len(jobs), 'job')}."
        return text if reply["complete"] else f"{text} There may be more: see the blind spots."
    if reply["verdict"] == "incomplete":
        return "Nothing is listed, but the answer is not complete: see its blind spots."
    if any(change["kind"] != "added" for table in tables for change in table["changes"]):
        return "Clear: nothing else that Lineway has seen depends on what changes."
    return "Clear: the change only adds." if tables else "Clear: no table changes."


def described(change: Json, quoted: Callable[[str], str] = str) -> str:
    kind, to = change["kind"], f" to {quoted(change['to'])}" if change["to"] else ""
    if change["column"] is None:
        return f"{_OF_A_TABLE[kind]}{to}."
    return f"{quoted(change['column'])} {_OF_A_COLUMN.get(kind, f'is {kind}')}{to}."


def check_markdown(reply: Json) -> Iterator[str]:
    yield from ("## Lineway check", "", f"**{summary(reply)}**")
    if spots := [(each["text"], place_of(each), each["fix"], commands_of(each)) for each in reply["blindSpots"]]:
        yield from ("", *as_markdown(["Blind spot", "Where", "To close it", "Commands"], spots))
    for table in reply["tables"]:
        yield from ("", f"### {markdown_text(table['asset'] or table['name'])}", "")
        yield from (f"In {', '.join(map(markdown_text, table['files']))}:", "")
        yield from (f"- {described(change, markdown_text)}" for change in table["changes"])
        yield from (f"- {markdown_text(conflict)}" for conflict in table["conflicts"])
        if table["mended"]:
            yield from ("", f"The same change mends {', '.join(map(markdown_text, table['mended']))}.")
        if rows := list(affected_rows(table)):
            yield from ("", *as_markdown(HEADINGS, rows[:_ROWS_OF_A_TABLE]))
        if len(rows) > _ROWS_OF_A_TABLE:
            yield from ("", f"{len(rows) - _ROWS_OF_A_TABLE:,} more are left out here; the JSON lists them.")
