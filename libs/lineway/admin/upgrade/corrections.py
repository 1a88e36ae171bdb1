"""Makes corrections apply to the assets and pipelines that an upgrade has renamed.

A correction moves to the new name, and is copied if the old name is still in use or there are several new ones. One
that deletes or retires does not follow into a merger, where it would hide lineage that the admin never meant.
"""

from collections.abc import Mapping
from itertools import product

from asyncpg import Record

from lineway.admin.corrections import manual_columns, store_manual_edge
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.facts import EVIDENCE_VERSION
from lineway.store import audit
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
_SWEEPING_KINDS = ("delete-asset", "delete-pipeline", "retire-pipeline")


async def follow_renames(connection: Connection) -> None:
    corrections = await connection.fetch(_SQL["corrections"])
    manual = await load_contents(
        connection, {row["subject"] for row in corrections if row["kind"] == "add-edge"}, Report
    )
    named = {row[field] for row in corrections for field in ("subject", "source", "pipeline")} - {None}
    named |= {report.outputs[0].address for report in manual.values()}
    renames = {row["old"]: row for row in await connection.fetch(_SQL["renames"], named, EVIDENCE_VERSION)}
    for correction in corrections:
        await _follow(connection, correction, manual.get(correction["subject"]), renames)
    await connection.execute(_SQL["copy_tags"])


async def _follow(connection: Connection, old: Record, manual: Report | None, renames: Mapping[int, Record]) -> None:
    def successors(subject: int) -> list[int]:
        rename = renames.get(subject)
        if rename is None or (rename["merged"] and old["kind"] in _SWEEPING_KINDS):
            return [subject]
        return [*rename["new"], *([subject] if rename["in_use"] else [])]

    before = (manual.outputs[0].address if manual else old["subject"], old["source"], old["pipeline"])
    after = [each for each in product(*map(successors, before)) if each[0] != each[1]]
    if after in ([], [before]):
        return
    subjects = {old["subject"]}
    for number, (subject, source, pipeline) in enumerate(after):
        if manual:
            subject = await store_manual_edge(connection, source, subject, await manual_columns(connection, manual))
        await connection.execute(_SQL["copy" if number else "move"], old["id"], subject, source, pipeline)
        subjects.add(subject)
    removed = await connection.fetch(_SQL["drop_manual_edge"], old["subject"]) if manual else []
    await enqueue(connection, Work(corrected=subjects, variants={row["variant"] for row in removed}))
    await audit.record(connection, "upgrade", "correction.follow-rename", id=old["id"], what=old["description"])
