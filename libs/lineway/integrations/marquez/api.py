"""Reads a Marquez server through its REST API, as version 0.50 has it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import TypeVar
from urllib.parse import quote

import httpx2
import msgspec
from msgspec import Raw, Struct

from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.urls import parse_server_url

T = TypeVar("T")
KEY_VARIABLE = "MARQUEZ_API_KEY"
_LIST_SIZE = 100


class MarquezFailedError(UnavailableError):
    """Marquez answered 500, as it does for a whole page if it cannot read one of the page's events."""


class Events(Struct, rename="camel"):
    events: list[Raw]
    total_count: int  # This counts job and dataset events too, although `events` has only run events.


class Field(Struct):
    name: str
    description: str | None = None
    tags: list[str] | None = None


class Described(Struct, rename="camel"):
    """This is a dataset, which may have fields, or a job, which may have a parent."""

    namespace: str
    name: str
    updated_at: str
    description: str | None = None
    tags: list[str] | None = None
    fields: list[Field] | None = None
    parent_job_name: str | None = None


class _Namespace(Struct):
    name: str


class _Listing(Struct):
    namespaces: list[_Namespace] = []
    datasets: list[Described] = []
    jobs: list[Described] = []


class Marquez:
    def __init__(self, url: str, key: str = "") -> None:
        """Marquez checks no `key` itself, but a proxy in front of it may."""
        self.url = parse_server_url(url.strip().rstrip("/").removesuffix("/api/v1"), "Marquez's URL").geturl()
        if not (key.isascii() and key.isprintable()):  # The library would quote it in its error.
            raise LinewayError(f"{KEY_VARIABLE} holds a line break or another character that no key has")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        timeout = httpx2.Timeout(300, connect=5)
        self._http = httpx2.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=timeout)

    def close(self) -> None:
        self._http.close()

    def events(self, after: datetime, before: datetime, limit: int) -> Events:
        """Return the events whose `eventTime` is from `after` up to, but not at, `before`."""
        period = {"after": after.isoformat(), "before": before.isoformat()}
        return self._get(Events, "/events/lineage", sortDirection="asc", limit=limit, **period)

    def namespaces(self) -> Iterator[str]:
        for offset in count(0, _LIST_SIZE):
            page = self._get(_Listing, "/namespaces", limit=_LIST_SIZE, offset=offset).namespaces
            yield from (each.name for each in page)
            if len(page) < _LIST_SIZE:
                return

    def datasets(self, namespace: str) -> Iterator[Described]:
        for offset in count(0, _LIST_SIZE):
            route = f"/namespaces/{quote(namespace, safe='')}/datasets"
            yield from (page := self._get(_Listing, route, limit=_LIST_SIZE, offset=offset).datasets)
            if len(page) < _LIST_SIZE:
                return

    def jobs(self, namespace: str) -> list[Described]:
        """Marquez orders jobs by their last update, so pages would shift. This asks for more until one has all."""
        route, limit = f"/namespaces/{quote(namespace, safe='')}/jobs", _LIST_SIZE
        while len(page := self._get(_Listing, route, limit=limit).jobs) == limit:
            limit *= 10
        return page

    def _get(self, kind: type[T], route: str, **params: str | int) -> T:
        try:
            reply = self._http.get(route, params=params)
        except httpx2.TransportError as error:
            raise UnavailableError(f"Cannot reach Marquez at {self.url} ({error})") from error
        answered = f"Marquez at {self.url} answered {reply.status_code} {reply.reason_phrase} for {route}"
        if reply.status_code in (401, 403):
            raise LinewayError(f"{answered}; set {KEY_VARIABLE}")
        if reply.status_code in (429, 500, 502, 503, 504):
            raise (MarquezFailedError if reply.status_code == 500 else UnavailableError)(answered)
        if not reply.is_success:
            raise LinewayError(f"{answered}; give the address of its API, which is often on port 5000")
        try:
            return msgspec.json.decode(reply.content, type=kind)
        except ValueError as error:
            raise LinewayError(f"{self.url} does not answer as Marquez's API does ({error})") from None
