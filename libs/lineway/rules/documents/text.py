"""Puts names, counts and times into words, for the API's documents and the command line alike."""

from datetime import datetime
from typing import Any

Json = dict[str, Any]


def printable(value: object) -> str:
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_time(time: str) -> str:
    """Shorten a time to a form that options such as --since accept."""
    return f"{datetime.fromisoformat(time):%Y-%m-%dT%H:%M:%SZ}"
