"""Finds which tables a text might name, when the text cannot be understood. It errs on the side of finding too many."""

import re
from collections.abc import Iterable

_QUOTES = r"""[\\"`\[\]]*+"""
_DOTTED_NAME = re.compile(rf"\w++(?:{_QUOTES}\.{_QUOTES}\w++)*+")
_WORD = re.compile(r"\w+")
_MAX_WORD_LENGTH = 200  # This keeps an index entry within Postgres's limit.
_PARTS = 3


def names_in(text: str) -> list[str]:
    """Lists each word or dotted name once, in lower case and without quotes. Numbers are left out."""
    names = {".".join(_parts(name)) for name in set(_DOTTED_NAME.findall(text.lower()))}
    return sorted(name for name in names if not name.replace(".", "").isdigit())


def name_of(fqn: str) -> str:
    """Gives the end of an asset's name, in the form in which `names_in` would find it."""
    names = [name for name in _DOTTED_NAME.findall(fqn.lower()) if not name.replace(".", "").isdigit()]
    return ".".join(_parts(names[-1])) if names else ""


def last_words(names: Iterable[str]) -> list[str]:
    """Two names can agree only if their last words are equal, so these are what an index holds."""
    return sorted({name.rpartition(".")[2] for name in names})


def agree(one: str, other: str) -> bool:
    """Tells whether the two could be the same table. `default` stands for a part that is not known."""
    parts = zip(reversed(one.split(".")), reversed(other.split(".")), strict=False)
    return all(ours == theirs or "default" in (ours, theirs) for ours, theirs in parts)


def _parts(name: str) -> list[str]:
    return [word[:_MAX_WORD_LENGTH] for word in _WORD.findall(name)[-_PARTS:]]
