"""Writes an impact reply as CSV, Markdown or Mermaid."""

import shlex
from collections.abc import Iterator
from itertools import chain

from lineway.rules.documents.mermaid import Arrow, as_mermaid
from lineway.rules.documents.tables import Row, as_csv, as_markdown, markdown_text
from lineway.rules.documents.text import Json, counted, format_time

HEADINGS = ["Kind", "Name", "Certainty", "Depth", "Via", "Pipeline", "Columns", "Owners"]


def subject(reply: Json) -> str:
    return ".".join(filter(None, [reply["asset"], reply["column"]]))


def summary(reply: Json) -> str:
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


def place_of(spot: Json) -> str:
    pipeline = spot["pipeline"] and f"[{spot['pipeline']}]"
    return "  ".join(filter(None, [", ".join(spot["assets"]), spot["job"] and f"job {spot['job']}", pipeline]))


def commands_of(spot: Json) -> list[str]:
    return list(map(shlex.join, spot["commands"]))


def affected_columns(asset: Json) -> list[str]:
    listed = [
        each["name"] + ("" if each["effect"] == "direct" else f" ({each['effect']})") for each in asset["columns"]
    ]
    if listed and asset["otherColumns"]:
        listed.append(f"all others {asset['otherColumns']}")
    return listed


def masking_rows(reply: Json) -> Iterator[Row]:
    for each in reply["masking"]:
        target = f"{each['target']}.{each['targetColumn'] or '*'}"
        yield f"{each['source']}.{each['sourceColumn']}", target, each["pipeline"]


def affected_rows(reply: Json) -> Iterator[Row]:
    for asset in reply["assets"]:
        cells = [asset[field] for field in ("kind", "fqn", "certainty", "depth", "via", "pipeline")]
        yield [*cells, affected_columns(asset), asset["owners"]]
    for job in reply["jobs"]:
        kind = "read-only job" if job["readOnly"] else "job"
        yield [kind, job["name"], job["certainty"], None, job["reads"], job["pipeline"], None, job["owners"]]


def impact_csv(reply: Json) -> Iterator[str]:
    return as_csv(HEADINGS, affected_rows(reply))


def impact_csv_with_blind_spots(reply: Json) -> Iterator[str]:
    """A file is passed on without the warnings that came with it, so each blind spot gets a row of its own."""
    spots = (
        ["blind spot", each["text"], "unknown", None, each["assets"], each["pipeline"], None, None]
        for each in reply["blindSpots"]
    )
    return as_csv(HEADINGS, chain(affected_rows(reply), spots))


def impact_markdown(reply: Json) -> Iterator[str]:
    yield from (f"Impact of {markdown_text(subject(reply))}: {summary(reply)}", "")
    if reply["assets"] or reply["jobs"]:
        yield from as_markdown(HEADINGS, affected_rows(reply))
    if reply["masking"]:
        yield from ("", *as_markdown(["Masked from", "To", "Pipeline"], masking_rows(reply)))
    if spots := [(each["text"], place_of(each), each["fix"], commands_of(each)) for each in reply["blindSpots"]]:
        yield from ("", *as_markdown(["Blind spot", "Where", "To close it", "Commands"], spots))


def impact_mermaid(reply: Json) -> Iterator[str]:
    arrows = []
    for asset in reply["assets"]:
        label = ", ".join(affected_columns(asset)) or asset["pipeline"]
        arrows.append(Arrow(asset["via"], asset["fqn"], label, dashed=asset["certainty"] != "affected"))
    for job in reply["jobs"]:
        for read in job["reads"] if job["readOnly"] else ():
            arrows.append(Arrow(read, f"job {job['name']}", job["pipeline"], dashed=job["certainty"] != "affected"))
    return as_mermaid([reply["asset"]], arrows)
