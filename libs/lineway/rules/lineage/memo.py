"""Caches the results of reading facets. The cache only saves work: emptying it changes no result."""

import secrets
from typing import Any

import msgspec
from xxhash import xxh3_128_digest

_CAPACITY = 40 << 20
_TRIMS_BEFORE_STARTING_AFRESH = 200
_encode = msgspec.msgpack.Encoder().encode
_SEED = secrets.randbits(64)  # A secret seed keeps senders from crafting two facets with one fingerprint.


def key_of(*parts: object) -> bytes:
    """Returns a fingerprint of the parts. Undecoded JSON among them is hashed as it is."""
    return xxh3_128_digest(_encode(parts), _SEED)


class _Memo:
    """When the cache is full it forgets its newest entries, and now and then all of them.

    Scheduled jobs come round in a cycle, in which an LRU that is a little too small never hits. And an entry refers
    only to older ones, so nothing that is forgotten stays in memory.
    """

    def __init__(self) -> None:
        self._entries: dict[bytes, Any] = {}
        self._sizes: list[int] = []
        self._total = self._trims = 0
        self.get = self._entries.get

    def put(self, key: bytes, value: object, size: int) -> None:
        """`size` is about the bytes of memory that only this entry holds. The key must be new."""
        self._entries[key] = value
        self._sizes.append(size)
        self._total += size

    def trim(self) -> None:
        """Call it between entries that refer to each other, not while building one."""
        if self._total < _CAPACITY:
            return
        self._trims += 1
        if self._trims == _TRIMS_BEFORE_STARTING_AFRESH:
            self.clear()
        while self._total > _CAPACITY * 0.9:
            self._entries.popitem()
            self._total -= self._sizes.pop()

    def clear(self) -> None:
        self._entries.clear()
        self._sizes.clear()
        self._total = self._trims = 0


memo = _Memo()
