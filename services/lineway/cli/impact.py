"""`lineway impact`: lists what a change to a table or column would affect."""

from collections import defaultdict
from collections.abc import Iterator

import click

from lineway.base.errors import LinewayError
from lineway.cli import documents
from lineway.cli.documents import Branch
from lineway.cli.lineage import COLUMN, FORMAT, LIMIT
from lineway.cli.names import complete_name
from lineway.cli.terminal import printable, tell
from lineway.cli.wording import Json
from lineway.client import Lineway
from lineway.rules.documents.impact import (
    affected_columns,
    commands_of,
    impact_csv,
    impact_markdown,
    impact_mermaid,
    masking_rows,
    place_of,
    subject,
    summary,
)

# The statuses 1 and 2 already say that the question could not be answered.
AFFECTED_STATUS, INCOMPLETE_STATUS = 3, 4


@click.command()
@click.argument("name")
@COLUMN
@click.option("--depth", default=10_000, type=click.IntRange(1, 10_000), help="How many edges to follow downstream.")
@click.option("--since", metavar="TIME", help="Only edges and jobs seen since this ISO 8601 time.")
@click.option(
    "--fail-if-any",
    is_flag=True,
    help=f"End with status {AFFECTED_STATUS} if anything is or may be affected, "
    f"and with {INCOMPLETE_STATUS} if nothing is listed but there are blind spots.",
)
@LIMIT
@FORMAT
def impact(
    name: str, column: str | None, depth: int, since: str | None, fail_if_any: bool, limit: int, form: str
) -> None:
    """List the assets and jobs downstream of NAME: any unique ending of an asset's or column's name.

    \b
    lineway impact sales.orders
    lineway impact customers.email --fail-if-any --format markdown
    """
    client = Lineway()
    named = complete_name(client, name, column)
    if "asset" not in named:
        raise LinewayError(f"{name!r} is a pipeline; give one of its tables, which `lineway lineage` lists")
    reply = client.get("/api/v1/impact", **named, depth=depth, limit=limit, since=since or None)
    forms = {
        "tree": _tree,
        "json": documents.as_json,
        "csv": impact_csv,
        "markdown": impact_markdown,
        "mermaid": impact_mermaid,
    }
    documents.write(forms[form](reply))
    if reply["truncated"]:
        tell("The list was cut, so more is affected than this shows: raise --limit, which counts up to 50,000 edges.")
    if form in ("csv", "mermaid") and not reply["complete"]:
        tell("\n".join(blind_spot_lines(reply)).strip())
    if fail_if_any and (reply["assets"] or reply["jobs"] or reply["truncated"]):
        raise SystemExit(AFFECTED_STATUS)
    if fail_if_any and not reply["complete"]:
        raise SystemExit(INCOMPLETE_STATUS)


def blind_spot_lines(reply: Json) -> Iterator[str]:
    """Blind spots that differ only in what they point to share their words."""
    alike = defaultdict(list)
    for spot in reply["blindSpots"]:
        alike[spot["text"], spot["fix"]].append(spot)
    if alike:
        yield from ("", "Blind spots")
    for (text, fix), spots in alike.items():
        lines = [
            line for spot in spots for line in (place_of(spot), *(f"$ {each}" for each in commands_of(spot))) if line
        ]
        yield from map(printable, (f"  {text}", *(f"    {line}" for line in lines), f"    To close it: {fix}"))


def _remark(item: Json, *details: str) -> str:
    owners = f"owners: {', '.join(item['owners'])}" if item["owners"] else ""
    doubt = "" if item["certainty"] == "affected" else "(may be affected)"
    return "  ".join(filter(None, [f"[{item['pipeline']}]", *details, doubt, owners]))


def _tree(reply: Json) -> Iterator[str]:
    branches = defaultdict(list)
    for asset in sorted(reply["assets"], key=lambda asset: asset["fqn"]):
        branches[asset["via"]].append(Branch(asset["fqn"], _remark(asset, ", ".join(affected_columns(asset)))))
    yield printable(subject(reply))
    yield from documents.as_tree(reply["asset"], branches)
    if reply["jobs"]:
        yield from ("", "Jobs")
    for job in reply["jobs"]:
        yield printable(f"  {job['name']}  {_remark(job, 'only reads' if job['readOnly'] else '')}")
    if reply["masking"]:
        yield from ("", "Masking")
    yield from (printable(f"  {source} → {target}  [{pipeline}]") for source, target, pipeline in masking_rows(reply))
    yield from blind_spot_lines(reply)
    yield from ("", summary(reply))
