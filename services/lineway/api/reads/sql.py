"""The lineage and the impact of SQL that has not run, and the SQL of jobs that could not be read."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from lineway.admin.check.checking import ChangedFile, check
from lineway.admin.sql_preview import preview
from lineway.api.database import PostedQueryDb, QueryDb
from lineway.api.reads.common import Cursor, Limit, answer
from lineway.base.models import Model, Text
from lineway.query.check_replies import SqlCheck
from lineway.query.sql_replies import SqlLineage, UnreadSqlList
from lineway.query.unread_sql import unread_sql
from lineway.rules.check.results import MAX_FILES
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import MAX_TEXT

router = APIRouter(prefix="/sql", tags=["sql"])


class SqlPlace(Model):
    dialect: Dialect | None = Field(None, description="By default, that of the known tables that the SQL names.")
    within: Text | None = Field(None, description="Seek tables only in this service, database or schema, by FQN.")


class SqlScript(SqlPlace):
    sql: str = Field(min_length=1, max_length=MAX_TEXT)


class SqlChange(SqlPlace):
    files: list[ChangedFile] = Field(max_length=MAX_FILES, description="In the order in which they would run.")


@router.post("/lineage", response_model=SqlLineage)
async def preview_sql(db: PostedQueryDb, script: SqlScript) -> Response:
    """Gives a script's column lineage against the known schemas. It stores nothing, and needs only the scope `read`."""
    return answer(await preview(db, script.sql, script.dialect, script.within))


@router.post("/check", response_model=SqlCheck)
async def check_sql(db: PostedQueryDb, request: Request, change: SqlChange) -> Response:
    """Gives what changed SQL would do to tables, and what that reaches. It needs only the scope `read`."""
    return answer(await check(db, change.files, change.dialect, change.within, request.app.state.status_reader.delay))


@router.get("/unread", response_model=UnreadSqlList)
async def list_unread_sql(db: QueryDb, limit: Limit = 100, cursor: Cursor = None) -> Response:
    """Lists the jobs whose latest SQL Lineway could not wholly follow, with the reasons."""
    return answer(await unread_sql(db, limit, cursor))
