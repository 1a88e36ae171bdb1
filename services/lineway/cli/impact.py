"""`lineway impact`: lists what a change to a table or column would affect."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

import click

from lineway.base.errors import LinewayError
from lineway.cli import documents
from lineway.cli.client import Client
from lineway.cli.documents import Arrow, Branch, Row
from lineway.cli.lineage import COLUMN, FORMAT, LIMIT
from lineway.cli.names import complete_name, title
from lineway.cli.terminal import counted, printable, tell
from lineway.cli.wording import Json, format_time

# The statuses 1 and 2 already say that the question could not be answered.
AFFECTED_STATUS, INCOMPLETE_STATUS = 3, 4
_HEADINGS = ["Kind", "Name", "Certainty", "Depth", "Via", "Pipeline", "Columns", "Owners"]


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
    client = Client()
    named = complete_name(client, name, column)
    if "asset" not in named:
        raise LinewayError(f"{name!r} is a pipeline; give one of its tables, which `lineway lineage` lists")
    reply = client.get("/api/v1/impact", **named, depth=depth, limit=limit, since=since or None)
    forms = {"tree": _tree, "json": documents.as_json, "csv": _csv, "markdown": _markdown, "mermaid": _mermaid}
    documents.write(forms[form](reply))
    if reply["truncated"]:
        tell("The list was cut, so more is affected than this shows: raise --limit, which counts up to 50,000 edges.")
    if form in ("csv", "mermaid") and not reply["complete"]:
        tell("\n".join(blind_spot_lines(reply)).strip())
    if fail_if_any and (reply["assets"] or reply["jobs"] or reply["truncated"]):
        raise SystemExit(AFFECTED_STATUS)
    if fail_if_any and not reply["complete"]:
        raise SystemExit(INCOMPLETE_STATUS)


def _subject(reply: Json) -> str:
    return title({"asset": reply["asset"], "column": reply["column"]})


def _summary(reply: Json) -> str:
    sentences = []
    for certainty in ("affected", "may be affected"):
        assets, jobs = (sum(each["certainty"] == certainty for each in reply[kind]) for kind in ("assets", "jobs"))
        if assets or jobs:
            sentences.append(f"{counted(assets, 'asset')} and {counted(jobs, 'job')} {certainty}.")
    if reply["truncated"]:
        sentences.append("The list was cut short: there are more.")
    if not sentences:
        sentences.append("Nothing that Lineway has seen depends on it." if reply["complete"] else "Nothing is listed.")
    if not reply["complete"]:
        sentences.append("The answer is not complete: see its blind spots.")
    if reply["removedAt"]:
        sentences.append(f"The column was removed at {format_time(reply['removedAt'])}.")
    return " ".join(sentences)


def blind_spot_lines(reply: Json) -> Iterator[str]:
    """Blind spots that differ only in what they point to share their words."""
    alike = defaultdict(list)
    for spot in reply["blindSpots"]:
        alike[spot["text"], spot["fix"]].append(spot)
    if alike:
        yield from ("", "Blind spots")
    for (text, fix), spots in alike.items():
        lines = [line for spot in spots for line in (_place(spot), *(f"$ {each}" for each in _commands(spot))) if line]
        yield from map(printable, (f"  {text}", *(f"    {line}" for line in lines), f"    To close it: {fix}"))


def _place(spot: Json) -> str:
    pipeline = spot["pipeline"] and f"[{spot['pipeline']}]"
    return "  ".join(filter(None, [", ".join(spot["assets"]), spot["job"] and f"job {spot['job']}", pipeline]))


def _commands(spot: Json) -> list[str]:
    return list(map(shlex.join, spot["commands"]))


def _columns(asset: Json) -> list[str]:
    listed = [
        each["name"] + ("" if each["effect"] == "direct" else f" ({each['effect']})") for each in asset["columns"]
    ]
    if listed and asset["otherColumns"]:
        listed.append(f"all others {asset['otherColumns']}")
    return listed


def _remark(item: Json, *details: str) -> str:
    owners = f"owners: {', '.join(item['owners'])}" if item["owners"] else ""
    doubt = "" if item["certainty"] == "affected" else "(may be affected)"
    return "  ".join(filter(None, [f"[{item['pipeline']}]", *details, doubt, owners]))


def _masking(reply: Json) -> Iterator[Row]:
    for each in reply["masking"]:
        target = f"{each['target']}.{each['targetColumn'] or '*'}"
        yield f"{each['source']}.{each['sourceColumn']}", target, each["pipeline"]


def _tree(reply: Json) -> Iterator[str]:
    branches = defaultdict(list)
    for asset in sorted(reply["assets"], key=lambda asset: asset["fqn"]):
        branches[asset["via"]].append(Branch(asset["fqn"], _remark(asset, ", ".join(_columns(asset)))))
    yield printable(_subject(reply))
    yield from documents.as_tree(reply["asset"], branches)
    if reply["jobs"]:
        yield from ("", "Jobs")
    for job in reply["jobs"]:
        yield printable(f"  {job['name']}  {_remark(job, 'only reads' if job['readOnly'] else '')}")
    if reply["masking"]:
        yield from ("", "Masking")
    yield from (printable(f"  {source} → {target}  [{pipeline}]") for source, target, pipeline in _masking(reply))
    yield from blind_spot_lines(reply)
    yield from ("", _summary(reply))


def _rows(reply: Json) -> Iterator[Row]:
    for asset in reply["assets"]:
        cells = [asset[field] for field in ("kind", "fqn", "certainty", "depth", "via", "pipeline")]
        yield [*cells, _columns(asset), asset["owners"]]
    for job in reply["jobs"]:
        kind = "read-only job" if job["readOnly"] else "job"
        yield [kind, job["name"], job["certainty"], None, job["reads"], job["pipeline"], None, job["owners"]]


def _csv(reply: Json) -> Iterator[str]:
    return documents.as_csv(_HEADINGS, _rows(reply))


def _markdown(reply: Json) -> Iterator[str]:
    yield from (f"Impact of {documents.markdown_text(_subject(reply))}: {_summary(reply)}", "")
    if reply["assets"] or reply["jobs"]:
        yield from documents.as_markdown(_HEADINGS, _rows(reply))
    if reply["masking"]:
        yield from ("", *documents.as_markdown(["Masked from", "To", "Pipeline"], _masking(reply)))
    if spots := [(each["text"], _place(each), each["fix"], _commands(each)) for each in reply["blindSpots"]]:
        yield from ("", *documents.as_markdown(["Blind spot", "Where", "To close it", "Commands"], spots))


def _mermaid(reply: Json) -> Iterator[str]:
    arrows = []
    for asset in reply["assets"]:
        label = ", ".join(_columns(asset)) or asset["pipeline"]
        arrows.append(Arrow(asset["via"], asset["fqn"], label, dashed=asset["certainty"] != "affected"))
    for job in reply["jobs"]:
        for read in job["reads"] if job["readOnly"] else ():
            arrows.append(Arrow(read, f"job {job['name']}", job["pipeline"], dashed=job["certainty"] != "affected"))
    return documents.as_mermaid([reply["asset"]], arrows)
