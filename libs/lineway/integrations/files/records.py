"""A JSON or YAML file is read one record at a time, so that a long list is never held whole."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple


class Record(NamedTuple):
    """An item of a list, or a document that holds no such list."""

    value: Any
    wrapped: bool = False  # It is true if the list is under a key, as in {"tables": [...]}.


class Wrapper(NamedTuple):
    """The other members of the object that held a list of records. It is yielded after those records."""

    members: dict[Any, Any]


class MalformedError(ValueError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


def refuse_repeats(keys: Iterable[str]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"{key!r} is given {count} times in one block; keep one")
