"""Ids are hashes of what they name, so no stage asks the database for one. Stored data depends on these functions."""

from hashlib import blake2b

import msgspec

UNNAMED_JOB = "unknown"  # Spark's listener sends this until it can read the application's name.
UNNAMED_QUERY = "query without tables"  # A Trino query has this name until an event gives its datasets.
_encode = msgspec.msgpack.Encoder().encode


def content_id(body: bytes) -> int:
    return int.from_bytes(blake2b(body, digest_size=8).digest(), signed=True)


def name_id(*parts: object) -> int:
    return content_id(_encode(parts))


def run_key(namespace: str, run_id: str) -> bytes:
    """The key has 128 bits, because there can be billions of runs and 64 bits would collide."""
    return blake2b(_encode((namespace, run_id)), digest_size=16).digest()


def job_id(namespace: str, name: str) -> int:
    """If a run's events name several jobs, the greatest id wins, so a placeholder gets a negative one."""
    magnitude = abs(name_id("job", namespace, name)) >> 1
    return -magnitude if name in (UNNAMED_JOB, UNNAMED_QUERY) else magnitude


def namespace_id(namespace: str) -> int:
    return name_id("namespace", namespace)


def token_number(token_id: str) -> int:
    """Evidence names a token by this hash of its id."""
    return name_id("token", token_id)


def fqn_key(fqn: str) -> int:
    """An index on this hash finds a name of any length, without regard to case."""
    return name_id(fqn.lower())


def storable(text: str) -> str:
    """Postgres text cannot hold NUL."""
    return text.replace("\0", "\N{SYMBOL FOR NULL}")
