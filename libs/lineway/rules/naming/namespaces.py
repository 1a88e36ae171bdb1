"""Producers spell one namespace in many ways. Fixed rules, which no setting changes, reduce them to one."""

import re
from functools import lru_cache
from typing import NamedTuple

from lineway.rules.naming.platforms import GLUE, HOSTLESS_SCHEMES, PLATFORMS, SCHEME_ALIASES, UNKNOWN, Platform

_URL = re.compile(r"([A-Za-z][\w+.-]*+):(?://([^/?;]*+)|(?=/))([^?;]*+)(.*)", re.DOTALL)
_ORACLE_DRIVER = re.compile(r"oracle:(?:thin|oci8?):[^@]*+@(?://)?([^/:(]++(?::\d++)?)(?:[/:](.*))?", re.I | re.DOTALL)
# A password may hold any delimiter, so whatever follows the colon and is not a port counts as one.
_CREDENTIALS = re.compile(r"\A(\s*+(?:jdbc:)?[\w+.-]++://)[^:/?;@#\[]*+:(?!\d++(?:[/?;,#\\]|\Z)).*@", re.I | re.DOTALL)
_DATABASE_PARAMETER = re.compile(r"[?;&](?:databaseName|database|db)=([^;&]++)", re.IGNORECASE)
_LOOPBACK = re.compile(r"(?:localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\])(?::\d+)?")


class Namespace(NamedTuple):
    scheme: str
    server: str  # This holds the scheme and the hosts.
    path: str = ""  # It is empty or starts with a slash.
    database: str = ""
    local: bool = False  # The host is missing or is localhost, so the namespace can mean another server for each job.

    @property
    def platform(self) -> Platform:
        return PLATFORMS.get(self.scheme, UNKNOWN)

    @property
    def text(self) -> str:
        return uri(self.server, self.path)


def uri(server: str, path: str) -> str:
    return f"{server}:{path}" if path and "://" not in server else server + path


def without_password(url: str) -> str:
    return _CREDENTIALS.sub(r"\1", url)


@lru_cache(maxsize=4096)
def parse_namespace(raw: str) -> Namespace:
    text = raw.strip()
    if text[:5].lower() == "jdbc:":
        text = text[5:].lstrip()
    if oracle := _ORACLE_DRIVER.fullmatch(text):
        text = f"oracle://{oracle[1]}/{oracle[2] or ''}"
    url = _URL.fullmatch(without_password(text))
    if not url:
        return _parse_plain_name(text)
    scheme = SCHEME_ALIASES.get(url[1].lower(), url[1].lower())
    platform = PLATFORMS.get(scheme, UNKNOWN)
    authority, _, instance = (url[2] or "").partition("\\")
    if not platform.container_at_host:
        authority = authority.rpartition("@")[2]
    hosts = sorted(
        {_with_port(host.strip().lower(), platform.port) for host in authority.split(",") if host.strip(" :")}
    )
    segments = [segment for segment in (instance, *url[3].split("/")) if segment]
    database = ""
    if platform.database_in_url:
        database, segments = next(iter(segments), ""), []
    if not database and platform.kind == "table" and (parameter := _DATABASE_PARAMETER.search(url[4])):
        database = parameter[1]
    hostless = not hosts and scheme in HOSTLESS_SCHEMES
    return Namespace(
        scheme,
        scheme if hostless else f"{scheme}://{','.join(hosts)}",
        "".join(f"/{segment}" for segment in segments),
        database,
        local=hostless or any(_LOOPBACK.fullmatch(host) for host in hosts),
    )


def _parse_plain_name(text: str) -> Namespace:
    """Parse a namespace that is not a URL: `bigquery`, `file`, an ARN, or a name of the producer's choosing."""
    lowered = text.lower()
    if lowered.startswith(f"{GLUE}:"):
        return Namespace(GLUE, lowered)
    if (scheme := lowered.removesuffix(":")) in PLATFORMS:
        return Namespace(scheme, scheme, local=scheme in HOSTLESS_SCHEMES)
    return Namespace("", text)


def _with_port(host: str, port: int | None) -> str:
    host = host.rstrip(":").removesuffix(".snowflakecomputing.com")
    has_port = ":" in host.rpartition("]")[2]
    return host if port is None or has_port or host.endswith("*") else f"{host}:{port}"
