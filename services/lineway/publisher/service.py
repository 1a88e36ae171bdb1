"""The publisher: a background task that keeps an OpenMetadata server in step with the graph."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from lineway.base.config import Config
from lineway.base.errors import LinewayError
from lineway.base.tasks import Worker
from lineway.integrations.openmetadata.client import OpenMetadata
from lineway.integrations.openmetadata.publisher import Options, publish_forever
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS


@asynccontextmanager
async def publisher_service(options: Options, process: Process) -> AsyncIterator[None]:
    async with aclosing(configured_server(process.config)) as server:
        session = partial(publish_forever, process.config.dsn, server, options)
        process.workers.append(Worker("publisher", session, DATABASE_ERRORS, patience=None))
        yield


def configured_server(config: Config) -> OpenMetadata:
    if not config.openmetadata_url:
        raise LinewayError("Set LINEWAY_OPENMETADATA_URL, such as https://catalog.example.com")
    token = config.openmetadata_token
    return OpenMetadata(config.openmetadata_url, token.get_secret_value() if token else "")
