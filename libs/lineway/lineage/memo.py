"""Remembering what some bytes meant. A memo only saves work: emptying it changes no result."""

import secrets
from collections.abc import Hashable
from functools import partial
from typing import Any, Generic, TypeVar

from xxhash import xxh3_128_digest

T = TypeVar("T")
_ENTRY_WEIGHT = 4000
_all: list["Memo[Any]"] = []

# Seeded, so that no sender can craft two facets with one fingerprint.
fingerprint = partial(xxh3_128_digest, seed=secrets.randbits(64))


class Memo(Generic[T]):
    """Starts afresh when full, so that a hit is one dictionary lookup: a sized LRU costs more than the rest of it."""

    def __init__(self, capacity: int) -> None:
        """`capacity` counts the bytes of JSON that the entries stand for, several times what they hold."""
        self._entries: dict[Hashable, T] = {}
        self._capacity, self._weight = capacity, 0
        self.get = self._entries.get
        _all.append(self)

    def put(self, key: Hashable, value: T, size: int) -> None:
        if self._weight + size > self._capacity:
            self.clear()
        self._entries[key] = value
        self._weight += size + _ENTRY_WEIGHT

    def clear(self) -> None:
        self._entries.clear()
        self._weight = 0


def forget_everything() -> None:
    for memo in _all:
        memo.clear()
