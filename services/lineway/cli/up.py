"""`lineway up`: runs all of Lineway, with its own Postgres and optionally Kafka, on this machine."""

import asyncio
import logging
import os
import secrets
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
import httpx2
import jwt
import uvloop
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from lineway.api.service import api_service
from lineway.api.status import StatusReader
from lineway.auth.tokens import TokenRequest, create_token, list_tokens
from lineway.base.config import Config, load_config
from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.home import ADMIN_TOKEN_FILE, DEFAULT_DATA_DIR, URL_FILE
from lineway.base.logs import configure_logging
from lineway.cli.migrate import prepare
from lineway.gateway.service import gateway_service
from lineway.integrations.openmetadata.publisher import Options
from lineway.local.demo import EXAMPLE_TABLE, STALE_EXAMPLE, demo_events, demo_mappings
from lineway.local.files import lock, write_private
from lineway.local.kafka import USER, LocalKafka
from lineway.local.ports import LOOPBACK, is_free
from lineway.local.postgres import LocalPostgres
from lineway.local.server import LocalServer
from lineway.local.supervisor import supervised
from lineway.local.worker import LocalWorker
from lineway.publisher.service import publisher_service
from lineway.rules.naming.settings_edit import MAPPING
from lineway.serving.process import Service, serve
from lineway.store.database import connect
from lineway.stream.kafka import Names

# Scripts wait for ADMIN_TOKEN_FILE to appear, so while Lineway starts the token is only here.
SAVED_TOKEN_FILE = ".admin.token"
# With one resolver and one writer, more partitions would only mean more fsyncs.
PARTITIONS = 2

retried_while_unavailable = retry(
    retry=retry_if_exception_type(UnavailableError), wait=wait_fixed(1), stop=stop_after_delay(120), reraise=True
)


@click.command()
@click.option("--kafka", is_flag=True, help="Add a Kafka broker, and run the resolver and writer as processes.")
@click.option("--data-dir", type=click.Path(file_okay=False, path_type=Path), default=DEFAULT_DATA_DIR, metavar="DIR")
@click.option("--port", type=click.IntRange(1, 65535), default=Config.model_fields["port"].default, metavar="N")
@click.option("--demo", is_flag=True, help="Load a small example graph.")
def up(kafka: bool, data_dir: Path, port: int, demo: bool) -> None:
    """Run everything on this machine, over its own Postgres, until Ctrl-C."""
    logging.getLogger("aiokafka").setLevel(logging.ERROR)  # It warns of every login without TLS, even on loopback.
    try:
        with ExitStack() as stack, stopping_on_signals():
            stack.enter_context(own_folder(data_dir))
            if not is_free(port):
                raise LinewayError(f"Port {port} is taken or reserved. Free it, or choose another with --port.")
            for name in (ADMIN_TOKEN_FILE, URL_FILE):
                (data_dir / name).unlink(missing_ok=True)
            os.environ["LINEWAY_SECRET_KEY"] = os.environ.get("LINEWAY_SECRET_KEY") or secret_key(data_dir)
            config = start_servers(stack, data_dir, port, kafka)
            uvloop.run(serve_all(config, data_dir, demo))
    except KeyboardInterrupt:
        with suppress(OSError):  # The terminal may be gone.
            click.echo("Stopped while starting. Nothing is lost: run the same command to go on.", err=True)
    except OSError as error:
        raise LinewayError(f"{error}. Check permissions and free space, or choose another --data-dir.") from error


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """In the block, SIGTERM and a closed terminal act as Ctrl-C. After it, none of them cuts the shutdown short."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is ignored under nohup.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    try:
        yield
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)


@contextmanager
def own_folder(data_dir: Path) -> Iterator[None]:
    if not data_dir.exists():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir / ".gitignore").write_text("*\n")
    try:
        held = lock(data_dir / "up.lock", wait=False)
    except BlockingIOError:
        url = data_dir / URL_FILE
        state = f"running at {url.read_text().strip()}" if url.exists() else "starting"
        raise LinewayError(
            f"Another `lineway up` is {state} on {data_dir}. Use it, stop it, or choose another --data-dir and --port."
        ) from None
    with held:
        yield


def secret_key(data_dir: Path) -> str:
    if not (path := data_dir / "secret.key").exists():
        write_private(path, f"{secrets.token_urlsafe(32)}\n")
    return path.read_text()


def start_servers(stack: ExitStack, data_dir: Path, port: int, with_kafka: bool) -> Config:
    """Start what the gateway and API depend on. Closing `stack` stops it all in reverse order."""
    postgres, kafka = LocalPostgres(data_dir / "postgres"), LocalKafka(data_dir / "kafka")
    drained = kafka.data_dir / "drained"
    if with_kafka:
        drained.unlink(missing_ok=True)
        start_together(stack, [postgres, kafka])
        return start_workers(stack, data_dir, configure(port, postgres, kafka))
    start_together(stack, [postgres])
    if kafka.log_file.exists() and not drained.exists():
        click.echo("This folder last ran with --kafka. Processing the events that wait there first.", err=True)
        with ExitStack() as temporary:
            start_together(temporary, [kafka])
            asyncio.run(drain(start_workers(temporary, data_dir, configure(port, postgres, kafka))))
        drained.touch()
    config = configure(port, postgres, None)
    asyncio.run(prepare(config))
    return config


def start_together(stack: ExitStack, servers: Sequence[LocalServer]) -> None:
    click.echo(f"Starting {' and '.join(server.name for server in servers)}...", err=True)
    for server in servers:
        stack.callback(server.stop)
        server.start(wait=False)
    for server in servers:
        server.wait_until_ready()
    stack.enter_context(supervised(servers))


def configure(port: int, postgres: LocalPostgres, kafka: LocalKafka | None) -> Config:
    """Set the environment that workers inherit, dropping what in it points at another installation."""
    for name in [name for name in os.environ if name.upper().startswith(("LINEWAY_KAFKA", "PG"))]:
        del os.environ[name]
    os.environ.update(LINEWAY_HOST=LOOPBACK, LINEWAY_PORT=str(port), LINEWAY_DATABASE_URL=postgres.url)
    if kafka:
        os.environ.update(
            LINEWAY_KAFKA_BOOTSTRAP_SERVERS=kafka.bootstrap_servers,
            LINEWAY_KAFKA_SECURITY_PROTOCOL=kafka.protocol,
            LINEWAY_KAFKA_SASL_USERNAME=USER,
            LINEWAY_KAFKA_SASL_PASSWORD=kafka.password_file.read_text().strip(),
            LINEWAY_KAFKA_PARTITIONS=str(PARTITIONS),
        )
    return load_config()


def start_workers(stack: ExitStack, data_dir: Path, config: Config) -> Config:
    asyncio.run(prepare(config))
    lineway = [sys.executable, "-P", "-m", "lineway.cli"]
    start_together(stack, [LocalWorker(data_dir / name, name, [*lineway, name]) for name in ("writer", "resolver")])
    return config


@retried_while_unavailable
async def drain(config: Config) -> None:
    reader = StatusReader(config.kafka)
    try:
        async with connect(config.dsn) as connection:
            while (await reader.read(connection)).pending:  # noqa: ASYNC110 - other processes do the work
                await asyncio.sleep(0.2)
    finally:
        await reader.close()


async def serve_all(config: Config, data_dir: Path, demo: bool) -> None:
    """Serve the gateway and the API on one port, with the publisher if OpenMetadata is configured."""
    url = f"http://{config.host}:{config.port}"
    token = await admin_token(config, data_dir)

    async def announce() -> None:
        write_private(data_dir / URL_FILE, f"{url}\n")
        write_private(data_dir / ADMIN_TOKEN_FILE, f"{token}\n")
        if demo:
            await load_demo(url, token)
        click.echo(welcome(config, url, data_dir, token if sys.stdout.isatty() else None, demo))

    services: list[Service] = [gateway_service, api_service]
    if config.openmetadata_url:
        services.append(partial(publisher_service, Options()))
    configure_logging(config.log_level)
    await serve(config, services, announce)


async def admin_token(config: Config, data_dir: Path) -> str:
    """Return the saved admin token, or a new one if that is missing or revoked."""
    saved = data_dir / SAVED_TOKEN_FILE
    async with connect(config.dsn) as connection:
        good = {token.id for token in await list_tokens(connection) if not token.revoked_at}
        with suppress(FileNotFoundError, jwt.InvalidTokenError):
            if jwt.get_unverified_header(token := saved.read_text())["kid"] in good:
                return token
        issued = await create_token(connection, TokenRequest(name="lineway up", scopes=["admin"]))
    write_private(saved, issued.token)
    return issued.token


@retried_while_unavailable
async def load_demo(url: str, token: str) -> None:
    """Map the demo's services, except those that an admin has mapped already, and send its events."""
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http:

        async def call(method: str, route: str, body: object = None) -> Any:
            try:
                reply = await http.request(method, f"{url}/api/v1{route}", json=body)
            except httpx2.TransportError as error:
                raise LinewayError("Stopped before the demo was loaded") from error
            if not reply.is_success or reply.json().get("status", "success") != "success":
                kind = UnavailableError if reply.status_code == UnavailableError.status else LinewayError
                raise kind(f"Could not load the demo: {reply.text[:500]}")
            return reply.json()

        mapped = (await call("GET", "/system/settings/openLineageSettings"))["config_value"][MAPPING]
        await call("PATCH", "/system/settings", {"add": {MAPPING: demo_mappings() | mapped}})
        await call("POST", "/lineage/batch", demo_events())


def welcome(config: Config, url: str, data_dir: Path, token: str | None, demo: bool) -> str:
    """Return the greeting. Without `token` it holds no secret, and so may go to a log."""
    read_token = f"$(cat {shlex.quote(str(data_dir.resolve() / ADMIN_TOKEN_FILE))})"
    lines = [
        f"Lineway is running at {url}. Ctrl-C stops it.",
        "",
        f"  Web UI       {url}/#token={token}" if token else f'  Web UI link  echo "{url}/#token={read_token}"',
        f"  Admin token  {data_dir / ADMIN_TOKEN_FILE}",
    ]
    if config.kafka.bootstrap_servers:
        lines.append(f"  Kafka        {config.kafka.bootstrap_servers}, topic {Names(config.kafka).events}")
        lines.append(f"  Kafka login  SASL PLAIN, user {USER}, password in {data_dir / 'kafka' / 'password'}")
    lines += ["", "Try next, in another terminal:"]
    if data_dir != DEFAULT_DATA_DIR:
        lines.append(f'  export LINEWAY_URL={url} LINEWAY_TOKEN="{read_token}"')
    # From a virtual environment that is not activated, the bare name would not be found.
    command = "lineway" if shutil.which("lineway") else shlex.quote(str(Path(sys.executable).with_name("lineway")))
    if demo:
        lines.append(f"  {command} lineage {EXAMPLE_TABLE}")
        lines.append(f"  {command} diagnose {STALE_EXAMPLE}")
    lines += [f"  {command} spark-config", f"  {command} send EVENTS.jsonl"]
    if not demo:
        lines += ["", "For an example graph, start again with --demo."]
    return "\n".join(lines)
