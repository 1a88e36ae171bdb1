"""Puts the API's replies into few words. Whatever is left out is counted, and no kind of blind spot is left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from textwrap import shorten

from lineway.rules.documents import check as check_words
from lineway.rules.documents import impact as impact_words
from lineway.rules.documents.text import Json, format_time

_MORE = "Cut short: there are more. Raise `limit`, or ask for less."
_INLINE, _SPOTS_OF_A_KIND, _PROSE = 12, 3, 400


def hits(reply: Json) -> Iterator[str]:
    for hit in reply["hits"]:
        kind = hit["kind"] if hit["type"] == "asset" else hit["type"]
        yield _line(f"{kind} {_title(hit)}", matched=_prose(hit["matched"]))
    if reply["next"] or not reply["hits"]:
        yield _MORE if reply["next"] else "Nothing matches."


def asset(reply: Json, column: str | None, runs: Json, limit: int) -> Iterator[str]:
    yield from _head(reply, f"{reply['type'] or reply['kind']}{' (dropped)' if reply['dropped'] else ''}")
    columns = [
        _line(f"{each['name']} {each['type'] or ''}".strip(), description=_prose(each["description"]))
        for each in reply["columns"]
        if column is None or each["name"] == column
    ]
    yield from _section("Columns", columns, limit) if columns else ["No columns are known."]
    yield from _section("Latest runs", [_run(each["run"]) for each in runs["runs"]], limit)


def pipeline(reply: Json, runs: Json, limit: int) -> Iterator[str]:
    yield from _head(reply, "pipeline" + "".join(f" ({flag})" for flag in ("retired", "silent") if reply[flag]))
    yield from _section("Reads", reply["inputs"], limit)
    yield from _section("Writes", reply["outputs"], limit)
    yield from ["Cut short: it has over 1,000 jobs, inputs or outputs."] * reply["truncated"]
    yield from _section("Latest runs", list(map(_run, runs["runs"])), limit)


def graph(reply: Json, start: Json, limit: int) -> Iterator[str]:
    yield f"Lineage of {_title(start)}"
    edges = [_line(_ends(each), pipeline=each["pipeline"], basis=each["basis"]) for each in reply["edges"]]
    if start["column"]:
        links = ((each, each["column"]) for each in reply["trace"])
        edges = [
            _line(
                f"{link['source']}.{column['source']} -> {link['target']}.{column['target'] or '*'}",
                how=[each.lower() for each in column["subtypes"]] + ["masked"] * column["masking"],
                broken=column["broken"] and "the source has lost this column",
            )
            for link, column in links
        ]
    yield from _section("Edges", edges, limit) if edges else ["No edge is known."]
    untraced = [each["fqn"] for each in reply["nodes"] if each["untraced"]]
    yield from _section("Blind spots: the column may go on from these, over edges without columns", untraced, limit)
    if not start["column"]:
        beyond = [each["fqn"] for each in reply["nodes"] if each["moreUpstream"] or each["moreDownstream"]]
        yield from [f"These have edges that are not shown: {_inline(beyond)}"] if beyond else ()
    yield from [_MORE] * reply["truncated"]


def impact(reply: Json, limit: int) -> Iterator[str]:
    yield f"Impact of {impact_words.subject(reply)}: {impact_words.summary(reply)}"
    yield from _blind_spots(reply["blindSpots"])
    yield from _affected(reply, limit)


def check(reply: Json, limit: int) -> Iterator[str]:
    yield check_words.summary(reply)
    yield from _blind_spots(reply["blindSpots"])
    tables = sorted(reply["tables"], key=lambda each: not (each["assets"] or each["jobs"]))
    for table in tables[:limit]:
        yield from _section(
            f"Changes to {table['asset'] or table['name']}", list(map(check_words.described, table["changes"])), limit
        )
        yield from _section("Why new columns may break jobs", table["conflicts"], limit)
        yield from _section("Mended by the same change", table["mended"], limit)
        yield from _affected(table, max(limit // min(len(tables), limit), min(limit, 3)))
    if len(tables) > limit:
        yield f"Cut short: {len(tables) - limit:,} more tables change. Raise `limit`."


def diagnosis(reply: Json, limit: int) -> Iterator[str]:
    state = "trouble upstream" if reply["state"] == "upstream" else reply["state"]
    written = format_time(reply["lastWrite"]) if reply["lastWrite"] else "none is known"
    late = format_time(reply["lateAt"]) if reply["lateAt"] else "unknown, with no regular writes and no deadline"
    yield _line(f"{reply['asset']}: {state}", last_write=written, late_after=late)
    causes = [
        _line(
            f"{each['asset']}: {each['state']} since {format_time(each['since'])}",
            reason=_prose(each["reason"]),
            job=each["job"],
            path=each["path"][1:],
        )
        for each in reply["causes"]
    ]
    yield from _section("First causes", causes, limit)
    if not reply["complete"]:
        yield "Causes may be missing: too much is upstream, or Lineway is not up to date. See `lineway status`."


def changes(since: str, schemas: Json, edges: Json, stopped: Json) -> Iterator[str]:
    lists = {
        "Schemas": (schemas, _schema_change),
        "Edges": (edges, _edge_change),
        "Edges that their pipeline's latest complete run did not report": (stopped, _ends),
    }
    found = any(reply["changes"] or reply["next"] for reply, _ in lists.values())
    yield f"{'Changes' if found else 'No change is known'} since {format_time(since)}"
    for heading, (reply, line) in lists.items():
        yield from _section(heading, list(map(line, reply["changes"])), len(reply["changes"]))
        yield from [_MORE] if reply["next"] else ()


def _schema_change(change: Json) -> str:
    return _line(
        f"{change['fqn']}{' was dropped' if change['dropped'] else ''} at {format_time(change['at'])}",
        added=change["added"],
        removed=change["removed"],
        no_longer_seen=change["noLongerSeen"],
        retyped=[f"{each['name']} {each['before']} -> {each['after']}" for each in change["retyped"]],
    )


def _edge_change(change: Json) -> str:
    added, removed = (
        [f"{each['source']} -> {each['target'] or '*'}" for each in change[key] if change["change"] == "changed"]
        for key in ("addedColumns", "removedColumns")
    )
    return _line(f"{change['change']}: {_ends(change)}", pipeline=change["pipeline"], added=added, removed=removed)


def _affected(reply: Json, limit: int) -> Iterator[str]:
    assets = [
        _line(f"{each['fqn']}: {each['certainty']}", columns=impact_words.affected_columns(each), owners=each["owners"])
        for each in reply["assets"]
    ]
    yield from _section("Assets, nearest first", assets, limit)
    jobs = [
        _line(f"{each['name']}{' (only reads)' * each['readOnly']}: {each['certainty']}", owners=each["owners"])
        for each in sorted(reply["jobs"], key=lambda each: not each["readOnly"])
    ]
    yield from _section("Jobs", jobs, limit)


def _blind_spots(spots: Sequence[Json]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for spot in spots:
        by_kind[spot["kind"]].append(spot)
    for kind, alike in by_kind.items():
        lines = [_line(_prose(each["text"]), at=impact_words.place_of(each)) for each in alike]
        yield from _section(f"Blind spots, {kind}", lines, _SPOTS_OF_A_KIND, advice="")
        yield f"To close the first: {alike[0]['fix']}"


def _head(reply: Json, kind: str) -> Iterator[str]:
    tags = [
        tag["key"] + (f"={tag['value']}" if tag["value"] else "") + (f" on {tag['column']}" if tag["column"] else "")
        for tag in reply["tags"]
    ]
    yield _line(f"{kind} {reply['fqn']}", owners=reply["owners"], tags=tags, description=_prose(reply["description"]))


def _run(run: Json) -> str:
    ended = run["endedAt"] and format_time(run["endedAt"])
    return _line(f"{run['job']}: {run['state'] or 'unknown'}", ended=ended, error=_prose(run["error"]))


def _title(hit: Json) -> str:
    return ".".join(filter(None, [hit["fqn"], hit["column"]]))


def _ends(edge: Json) -> str:
    return f"{edge['source']} -> {edge['target']}"


def _section(heading: str, items: Sequence[str], limit: int, advice: str = " Raise `limit`.") -> Iterable[str]:
    more = [f"Cut short: {len(items) - limit:,} more.{advice}"] if len(items) > limit else []
    return [f"{heading}:", *(f"- {item}" for item in items[:limit]), *more] if items else []


def _line(text: str, **details: str | list[str] | None) -> str:
    given = ((name, _inline(each) if isinstance(each, list) else each) for name, each in details.items() if each)
    return "; ".join([text, *(f"{name.replace('_', ' ')}: {each}" for name, each in given)])


def _inline(items: Sequence[str]) -> str:
    return ", ".join(items[:_INLINE]) + (f" and {len(items) - _INLINE:,} more" if len(items) > _INLINE else "")


def _prose(text: str | None) -> str:
    return shorten((text or "")[: 4 * _PROSE], _PROSE, placeholder=" [cut]")
