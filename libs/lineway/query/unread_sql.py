"""Lists the jobs whose SQL Lineway could not wholly follow."""

from lineway.base.times import EARLIEST
from lineway.query.gaps import SQL
from lineway.query.paging import Page
from lineway.query.sql_replies import UnreadSql, UnreadSqlList
from lineway.store.database import Connection


async def unread_sql(connection: Connection, limit: int, cursor: str | None) -> UnreadSqlList:
    page = Page.of(cursor, limit)
    rows, further = page.cut(await connection.fetch(SQL["unread_sql"], page.needed, EARLIEST))
    return UnreadSqlList(list(map(UnreadSql.of, rows)), further)
