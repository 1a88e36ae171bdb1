"""Finds which tables a text might name, when the text cannot be understood. It errs on the side of finding too many."""

import re
from collections.abc import Iterable

ANY_NAME = "*"  # This stands for the names in a text that has too many to list.
_QUOTES = r"""[\\"`\[\]]*+"""
_DOTTED_NAME = re.compile(rf"\w++(?>{_QUOTES}\.{_QUOTES}\w++)*+")
_WORD = re.compile(r"\w+")
_MAX_WORD_LENGTH = 200  # This keeps an index entry within Postgres's limit.
_PARTS = 3
_MAX_EVENT_BYTES, _MAX_NAMES = 8 << 20, 50_000
# A key is no table's name, and neither is a word in the URL of a producer or schema.
_KEY = re.compile(r'"_?(?:producer|schemaURL)"\s*+:\s*+"[^"]*+"|(?<!\\)"\w++"\s*+:')
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[\\ntrbf])")


def names_in(text: str) -> list[str]:
    """Lists each word or dotted name once, in lower case and without quotes. Numbers are left out."""
    names = {".".join(_parts(name)) for name in set(_DOTTED_NAME.findall(text.lower()))}
    return sorted(name for name in names if not name.replace(".", "").isdigit())


def name_of(fqn: str) -> str:
    """Gives the end of an asset's name, in the form in which `names_in` would find it."""
    names = [name for name in _DOTTED_NAME.findall(fqn.lower()) if not name.replace(".", "").isdigit()]
    return ".".join(_parts(names[-1])) if names else ""


def last_word(fqn: str) -> str:
    """Gives the last part of `name_of`, and is quicker for the usual name."""
    word = fqn.rpartition(".")[2].lower()
    return word[:_MAX_WORD_LENGTH] if word.isidentifier() and word.isascii() else name_of(fqn).rpartition(".")[2]


def names_in_event(body: bytes) -> list[str]:
    """Searches the values in an event, which need not be valid JSON."""
    if len(body) > _MAX_EVENT_BYTES:
        return [ANY_NAME]
    text = _ESCAPE.sub(
        lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", _KEY.sub(" ", body.decode(errors="replace"))
    )
    names = names_in(text)
    return names if len(names) <= _MAX_NAMES else [ANY_NAME]


def last_words(names: Iterable[str]) -> list[str]:
    """Two names can agree only if their last words are equal, so these are what an index holds."""
    return sorted({name.rpartition(".")[2] for name in names})


def agree(one: str, other: str) -> bool:
    """Tells whether the two could be the same table. `default` stands for a part that is not known."""
    parts = zip(reversed(one.split(".")), reversed(other.split(".")), strict=False)
    return all(ours == theirs or "default" in (ours, theirs) for ours, theirs in parts)


def fits(pattern: str, fqn: str) -> bool:
    """Tells whether BigQuery's wildcard table, such as `ga.events_*`, covers the asset."""
    *place, prefix = pattern.lower().removesuffix("*").split(".")
    *rest, leaf = fqn.lower().replace('"', "").split(".")
    return leaf.startswith(prefix) and not leaf.endswith("*") and rest[len(rest) - len(place) :] == place


def database_of(fqn: str) -> str | None:
    """Gives the outermost part of a table's name that is known. On a platform with no databases, that is its schema."""
    return next((part for part in name_of(fqn).split(".")[:-1] if part != "default"), None)


def _parts(name: str) -> list[str]:
    return [word[:_MAX_WORD_LENGTH] for word in _WORD.findall(name)[-_PARTS:]]
