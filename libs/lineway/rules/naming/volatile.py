"""Finds the parts of a job's name that are new on every run: UUIDs, dates, timestamps and long hexadecimal ids."""

import re

# Spark's listener turns each `-` of a name into `_`. A short number is no such part, since it may name a shard.
_VOLATILE = re.compile(
    r"""(?<![a-z0-9])(?:
        [0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}
        | 20\d\d([-_]?)[01]\d\1[0-3]\d (?:[-_T ]?\d\d (?:[-_:]?\d\d){0,2} (?:\.?\d{3,6})? (?:Z|\+\d\d:?\d\d)?)?
        | 1\d{9}(?:\d{3})?
        | (?=[a-f]{0,15}\d)(?=\d{0,15}[a-f])[0-9a-f]{16,64}
    )(?![a-z0-9])""",
    re.IGNORECASE | re.VERBOSE,
)


def is_volatile(name: str) -> bool:
    return _VOLATILE.search(name) is not None


def masked(name: str) -> str:
    """Puts `*` for each volatile part, so `load_2026-03-01.save` becomes `load_*.save`."""
    return _VOLATILE.sub("*", name)
