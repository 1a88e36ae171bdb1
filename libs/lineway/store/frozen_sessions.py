"""Ends the database sessions of workers that are frozen or cut off, so that others can have their locks and work.

Postgres's own timeouts do not cover a client that falls silent in the middle of a statement, such as a COPY.
"""

import asyncio
from datetime import timedelta

import structlog

from lineway.base.tasks import Worker
from lineway.store.database import API_APPLICATION, WORKER_APPLICATION, connect

SILENCE = timedelta(seconds=8)
_LOOK_EVERY_SECONDS = 1.0
_ANSWER_SECONDS = 10
# A session has a transaction id once it has changed or locked a row. A role may end its own sessions.
# An API may compute for long in a transaction, so its session is ended only if a worker is waiting for it.
_END = """
    WITH frozen AS MATERIALIZED (
        SELECT pid FROM pg_stat_activity
        WHERE datname = current_database() AND usename = session_user
            AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
            AND greatest(state_change, query_start) < now() - $2::interval
            AND (starts_with(application_name, $1) OR application_name = $3 AND pid IN (
                SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
                WHERE starts_with(application_name, $1) AND wait_event_type = 'Lock'
            ))
    )
    SELECT pid FROM frozen WHERE pg_terminate_backend(pid)
"""
_log = structlog.get_logger()


async def end_frozen_sessions_forever(dsn: str, worker: Worker) -> None:
    async with connect(dsn, command_timeout=_ANSWER_SECONDS) as connection:
        while not worker.stopping:
            for session in await connection.fetch(_END, WORKER_APPLICATION, SILENCE, API_APPLICATION):
                _log.warning("ended the session of a silent worker", pid=session["pid"])
            worker.beat()
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
