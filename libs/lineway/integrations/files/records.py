"""What a JSON or YAML file is read as: a record at a time, so that a long list is never held whole."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple


class Record(NamedTuple):
    """An item of a list, or a document that holds no such list."""

    value: Any
    wrapped: bool = False  # the list stands under a key, as in {"tables": [...]}


class Wrapper(NamedTuple):
    """What stood beside such a list. It comes after the list's records."""

    members: dict[Any, Any]


class MalformedError(ValueError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


def refuse_repeats(keys: Iterable[str]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"{key!r} is given {count} times in one block; keep one")
