"""Turns what a person typed into patterns for the trigram indexes on names."""

import re

_SEPARATORS = re.compile(r'[\s./:"]+')
_LIKE_SPECIALS = re.compile(r"[\\%_]")


def containing(text: str) -> str:
    """Gives the LIKE pattern for names that contain the text."""
    return "%" + _LIKE_SPECIALS.sub(r"\\\g<0>", text) + "%"


def pieces_of(text: str) -> list[str]:
    return [piece for piece in _SEPARATORS.split(text) if piece]


def indexable(piece: str) -> bool:
    """A shorter piece has no trigram, and would have the whole index read."""
    return len(piece.encode()) >= 3
