"""Runs the watcher, the delivery of its messages and the feed's topic in the API's process."""

from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from starlette.datastructures import State

from lineway.api.database import borrow, snapshot
from lineway.base.config import Config
from lineway.base.errors import LinewayError
from lineway.base.tasks import Worker
from lineway.query.diagnosis import describe_assets, describe_causes
from lineway.rules.naming.ids import UNNAMED_QUERY
from lineway.store.database import DATABASE_ERRORS, Connection
from lineway.store.feed import denied_to
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.watch.delivery import deliver_forever
from lineway.watch.encryption import Cipher
from lineway.watch.incidents import Finding
from lineway.watch.pipeline_states import check_pipelines_forever
from lineway.watch.topic import copy_feed_forever
from lineway.watch.watcher import watch_forever


def watch_workers(config: Config, state: State) -> list[Worker]:
    state.lag, state.cipher = timedelta(), Cipher(config.secret_key)

    async def measure_lag() -> timedelta:
        async with borrow(state.pool) as connection:
            lag = state.lag = timedelta(seconds=(await state.status_reader.read(connection)).oldest_pending_seconds)
        return lag

    async def describe(finding: Finding) -> Mapping[str, object]:
        async with borrow(state.pool) as connection:
            denied = await denied_to(connection, finding.groups)
        async with snapshot(state.masked_pool if denied else state.pool, denied) as visible:
            return await describe_finding(visible, finding)

    watching = partial(watch_forever, config.dsn, describe, measure_lag, timedelta(days=config.retain_feed_days))
    workers = [
        # The watcher reads what any producer sent, so a fault in it must not take the API down.
        Worker("watcher", watching, (Exception,), patience=None),
        Worker("pipeline states", partial(check_pipelines_forever, config.dsn), DATABASE_ERRORS, patience=None),
        Worker("delivery", partial(deliver_forever, config.dsn, state.cipher), DATABASE_ERRORS, patience=None),
    ]
    if config.kafka.bootstrap_servers and config.kafka.publish_changes:
        copying = partial(copy_feed_forever, config.dsn, config.kafka)
        workers.append(Worker("feed topic", copying, (LinewayError, *DATABASE_ERRORS, *KAFKA_ERRORS), patience=None))
    return workers


async def describe_finding(connection: Connection, finding: Finding) -> Mapping[str, object]:
    (cause,) = await describe_causes(connection, [(finding.problem, [finding.asset])])
    subject = cause.job if cause.job not in (None, "", UNNAMED_QUERY) and cause.state == "failed" else cause.asset
    affects = await describe_assets(connection, finding.affected)
    return {"summary": f"{subject}: {cause.state.replace('-', ' ')}", "cause": cause, "affects": affects}
