"""The lineage of a script that has not run, and the SQL of jobs that could not be read."""

from fastapi import APIRouter, Response
from pydantic import Field

from lineway.admin.sql_preview import preview
from lineway.api.database import PostedQueryDb, QueryDb
from lineway.api.reads.common import Cursor, Limit, answer
from lineway.base.models import Model, Text
from lineway.query.sql_replies import SqlLineage, UnreadSqlList
from lineway.query.unread_sql import unread_sql
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import MAX_TEXT

router = APIRouter(prefix="/sql", tags=["sql"])


class SqlScript(Model):
    sql: str = Field(min_length=1, max_length=MAX_TEXT)
    dialect: Dialect | None = Field(None, description="By default, that of the known tables that the SQL names.")
    within: Text | None = Field(None, description="Seek tables only in this service, database or schema, by FQN.")


@router.post("/lineage", response_model=SqlLineage)
async def preview_sql(db: PostedQueryDb, script: SqlScript) -> Response:
    """Gives a script's column lineage against the known schemas. It stores nothing, and needs only the scope `read`."""
    return answer(await preview(db, script.sql, script.dialect, script.within))


@router.get("/unread", response_model=UnreadSqlList)
async def list_unread_sql(db: QueryDb, limit: Limit = 100, cursor: Cursor = None) -> Response:
    """Lists the jobs whose latest SQL Lineway could not wholly follow, with the reasons."""
    return answer(await unread_sql(db, limit, cursor))
