"""What the reads about SQL return."""

from datetime import datetime
from typing import Annotated, Literal

from lineway.query.replies import Next, Reply, note
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.results import Mode


class SqlTable(Reply):
    name: Annotated[str, note("As the SQL gives it.")]
    assets: Annotated[list[str], note("The known assets that it may mean. A schema is used only if there is just one.")]
    schema_known: Literal["complete", "partial", "none"]


class SqlEdge(Reply):
    table: str
    source: str
    target: Annotated[str | None, note("Null if it bears on the whole table, as a join or filter does.")]
    type: Literal["DIRECT", "INDIRECT"]
    subtype: str | None
    masking: bool
    expression: str | None


class UntracedOutput(Reply):
    column: Annotated[str | None, note("Null for the table's rows, or for columns that cannot be listed.")]
    reason: str
    candidates: Annotated[list[str], note("The columns that may affect it. `*` is any column of that table.")]


class SqlWrite(Reply):
    table: Annotated[str | None, note("Null for the result of a query that writes nothing.")]
    mode: Mode
    sources: list[str]
    columns: list[str | None]
    edges: list[SqlEdge]
    untraced: list[UntracedOutput]


class SqlRead(Reply):
    table: str
    columns: list[str]
    complete: Annotated[bool, note("False if other columns may be read too.")]


class SqlProblem(Reply):
    statement: int
    reason: str
    excerpt: str


class SqlLineage(Reply):
    dialect: Dialect
    tables: list[SqlTable]
    writes: list[SqlWrite]
    reads: Annotated[list[SqlRead], note("What the other statements read.")]
    problems: list[SqlProblem]


class UnreadSql(Reply):
    pipeline: str
    job: str
    last_seen: datetime
    reason: str


class UnreadSqlList(Reply):
    """The jobs whose latest SQL Lineway could not wholly follow."""

    unread: list[UnreadSql]
    next: Next
