"""What a check of changed SQL returns."""

from typing import Annotated, Literal

from lineway.query.replies import AffectedAsset, AffectedJob, BlindSpot, Reply, note
from lineway.rules.check.results import ChangeKind
from lineway.rules.sql.dialects import Dialect


class TableChange(Reply):
    kind: Annotated[ChangeKind, note("`rows` changes every column. `unknown` may change any, and is a blind spot.")]
    column: Annotated[str | None, note("Its name before the change. Null for the whole table.")]
    to: Annotated[str | None, note("The new name or type, where the SQL states it.")]


class ChangedTable(Reply):
    name: Annotated[str, note("As the SQL gives it.")]
    asset: Annotated[str | None, note("Null if the table is new, or could not be placed.")]
    files: list[str]
    changes: list[TableChange]
    assets: Annotated[list[AffectedAsset], note("What these changes reach.")]
    jobs: list[AffectedJob]
    mended: Annotated[list[str], note("Consumers that the same change drops, or frees from what it removes.")]
    conflicts: Annotated[list[str], note("Why its new columns may break a job, in one sentence for each job.")]


class SqlCheck(Reply):
    verdict: Annotated[
        Literal["clear", "affected", "incomplete"],
        note("`affected` if anything is or may be. `incomplete` if nothing is listed, but there are blind spots."),
    ]
    dialect: Dialect
    tables: Annotated[list[ChangedTable], note("A table that stays as it is, is left out.")]
    truncated: bool
    complete: Annotated[bool, note("True only if there is no blind spot.")]
    blind_spots: Annotated[list[BlindSpot], note("The first 50 of each kind.")]
