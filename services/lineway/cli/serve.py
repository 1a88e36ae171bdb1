"""The long-running processes. Each serves /healthz, /readyz and /metrics on LINEWAY_HOST and LINEWAY_PORT."""

from collections.abc import Awaitable, Callable
from functools import partial

import click
import uvloop

from lineway.base.config import Config, load_config
from lineway.base.errors import LinewayError
from lineway.base.logs import configure_logging
from lineway.serving.process import Service, serve

# Each command imports only its own service, which keeps the others out of its memory.


async def serve_all(config: Config, on_ready: Callable[[], Awaitable[None]] | None = None) -> None:
    """The gateway and the API on one port, with the publisher if OpenMetadata is configured."""
    from lineway.api.service import api_service
    from lineway.gateway.service import gateway_service

    services: list[Service] = [gateway_service, api_service]
    if config.openmetadata_url:
        from lineway.integrations.openmetadata.publisher import Options
        from lineway.publisher.service import publisher_service

        services.append(partial(publisher_service, Options()))
    configure_logging(config.log_level)
    await serve(config, services, on_ready)


def run(service: Service, needs_broker: bool = False) -> None:
    config = load_config()
    if needs_broker and not config.kafka.bootstrap_servers:
        raise LinewayError("Set LINEWAY_KAFKA_BOOTSTRAP_SERVERS; with no broker, the gateway does this work itself")
    configure_logging(config.log_level)
    uvloop.run(serve(config, [service]))


@click.command()
def gateway() -> None:
    """Accept events over HTTP. With no broker set, also resolve and write them."""
    from lineway.gateway.service import gateway_service

    run(gateway_service)


@click.command()
def resolver() -> None:
    """Turn events into facts, and facts into the graph."""
    from lineway.resolver.service import resolver_service

    run(resolver_service, needs_broker=True)


@click.command()
def writer() -> None:
    """Store facts and dead letters in Postgres."""
    from lineway.writer.service import writer_service

    run(writer_service, needs_broker=True)


@click.command()
def api() -> None:
    """Serve the REST API and the web UI."""
    from lineway.api.service import api_service

    run(api_service)
