"""Connects to Postgres by a libpq URL.

asyncpg reads most of such a URL, but sends the parameters that it does not know to the server, lets the first host use
up the whole timeout, and differs from libpq in how it splits the URL. This module covers those gaps.
"""

import random
import re
import ssl
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, cast
from urllib.parse import unquote, urlencode

import asyncpg

from lineway.base.errors import LinewayError

Opened: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^@/?:]*)(?::(?P<password>[^@/]*))?@)?"
    r"(?P<hosts>[^@/?]*)(?:/(?P<dbname>[^@?]*))?(?:\?(?P<query>.*))?"
)
_HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:\[\]]*))(?::(?P<port>\d*))?")
# None of these bears on security. Lineway's own timeouts notice a dead connection, and its text is always UTF-8.
_IGNORED = {
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"),
    *("client_encoding", "sslcompression", "sslkeylogfile", "max_protocol_version"),
}
# asyncpg lacks these features. Each is listed with the values that do not demand it.
_UNSUPPORTED = {
    "channel_binding": ("prefer", "disable"),
    "gssencmode": ("prefer", "disable"),
    "gssdelegation": ("0",),
    "sslcertmode": ("allow",),
    "sslsni": ("1",),
    "min_protocol_version": ("3.0",),
    "replication": ("0", "false", "off", "no"),
    **dict.fromkeys(("require_auth", "requirepeer", "sslcrldir", "scram_client_key", "scram_server_key"), ()),
    **dict.fromkeys(("oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope"), ()),
}
_HOST_IS_UNUSABLE = (OSError, asyncpg.CannotConnectNowError, asyncpg.TargetServerAttributeNotMatched)


@dataclass(frozen=True)
class DatabaseUrl:
    servers: list[tuple[str | None, int | None]]  # Each is a host and a port. None stands for libpq's default.
    in_random_order: bool
    timeouts: dict[str, float | None]  # This holds asyncpg's `timeout` for each server, if the URL gives one.
    parameters: dict[str, str] = field(repr=False)  # These go to asyncpg as they are.


async def open_connection(dsn: str | None = None, **options: Any) -> Opened:
    """Connect to the first of the URL's servers that answers and suits it. `options` are those of `asyncpg.connect`."""
    url = parse_database_url(dsn or "")
    servers = random.sample(url.servers, len(url.servers)) if url.in_random_order else url.servers
    prefers_standby = url.parameters.get("target_session_attrs") == "prefer-standby"
    roles = ("standby", "any") if prefers_standby else (None,)
    for role in roles:
        for host, port in servers:
            options |= {"host": host, "port": port, "target_session_attrs": role} | url.timeouts
            try:
                return cast(Opened, await asyncpg.connect(f"postgresql://?{urlencode(url.parameters)}", **options))
            except _HOST_IS_UNUSABLE as error:
                failure = error
            except asyncpg.ClientConfigurationError as error:
                raise LinewayError(f"The database URL cannot be used: {error}") from None
    raise failure


@lru_cache
def parse_database_url(dsn: str) -> DatabaseUrl:
    """Raise LinewayError for a URL that cannot be read, or that demands a protection which Lineway cannot give."""
    try:
        parameters = _split(dsn.strip())
        _refuse_unsupported(parameters)
        _translate_tls(parameters)
        servers = _servers(parameters)
        seconds = parameters.pop("connect_timeout", None)
        timeouts = {} if seconds is None else {"timeout": float(seconds) if float(seconds) > 0 else None}
    except ValueError:  # Its message may quote part of the password.
        raise LinewayError(
            "The database URL cannot be read. It is like postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
            "with any / ? # or @ in the password written as %2F %3F %23 or %40"
        ) from None
    if name := parameters.pop("fallback_application_name", None):
        parameters.setdefault("application_name", name)
    in_random_order = parameters.pop("load_balance_hosts", None) == "random"
    kept = {name: value for name, value in parameters.items() if name not in _IGNORED and name not in _UNSUPPORTED}
    return DatabaseUrl(servers, in_random_order, timeouts, kept)


def _split(dsn: str) -> dict[str, str]:
    """Return the URL's parts by libpq's names. As in libpq, a parameter overrides the part before the `?`."""
    if not (url := _URL.fullmatch(dsn)):
        raise ValueError
    hosts = [found for each in url["hosts"].split(",") if (found := _HOST.fullmatch(each))]
    if len(hosts) <= url["hosts"].count(","):
        raise ValueError
    parts = {name: url[name] or "" for name in ("user", "password", "dbname")}
    parts["host"] = ",".join(host["ipv6"] or host["name"] for host in hosts)
    parts["port"] = ",".join(host["port"] or "" for host in hosts)
    for pair in filter(None, (url["query"] or "").split("&")):
        name, value = pair.split("=", 1)
        # To libpq a plus is no space, but tools that build URLs write one between the words of `options`.
        parts[unquote(name)] = value.replace("+", " ") if name == "options" else value
    return {name: unquote(value) for name, value in parts.items() if value}


def _refuse_unsupported(parameters: dict[str, str]) -> None:
    for name, harmless in _UNSUPPORTED.items():
        if name in parameters and parameters[name] not in harmless:
            raise LinewayError(
                f"Lineway's Postgres driver cannot honour `{name}` in the database URL, so remove it. To be sure of "
                "the server's identity, use sslmode=verify-full with sslrootcert=system or sslrootcert=FILE."
            )


def _translate_tls(parameters: dict[str, str]) -> None:
    for name in ("ssl", "requiressl"):
        if (old := parameters.pop(name, "0")) not in ("0", "false"):
            parameters.setdefault("sslmode", "require" if old in ("1", "true") else old)
    if parameters.get("sslrootcert") == "system":
        if parameters.setdefault("sslmode", "verify-full") != "verify-full":
            raise LinewayError("In the database URL, sslrootcert=system needs sslmode=verify-full")
        paths = ssl.get_default_verify_paths()
        parameters["sslrootcert"] = paths.cafile or paths.openssl_cafile
    for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        if name in parameters and not Path(parameters[name]).is_file():
            raise LinewayError(f"The database URL's {name} is not a file: {parameters[name]}")


def _servers(parameters: dict[str, str]) -> list[tuple[str | None, int | None]]:
    hosts, ports = parameters.pop("host", "").split(","), parameters.pop("port", "").split(",")
    if addresses := parameters.pop("hostaddr", None):
        if parameters.get("sslmode") == "verify-full":
            raise LinewayError("With sslmode=verify-full, the database URL must name its server by `host` alone")
        hosts = addresses.split(",")
    ports = ports if len(set(ports)) > 1 else ports[:1] * len(hosts)
    if any(port and not 0 < int(port) < 65536 for port in ports):
        raise ValueError
    return [(host or None, int(port) if port else None) for host, port in zip(hosts, ports, strict=True)]
