"""These functions split and join dotted names, as SQL spells them and as fully qualified names (FQNs) do."""

import re
from collections.abc import Iterable

_FQN_PART = re.compile(r'(?:^|\.)(?:"((?>[^"]|"")*+)"(?=\.|\Z)|([^.]*+))')
_SQL_PART = re.compile(
    r'(?:^|\.)(?:"((?>[^"]|"")*+)"(?=\.|\Z)|`((?>[^`]|``)*+)`(?=\.|\Z)|\[([^\[\]]*+)\](?=\.|\Z)|([^.]*+))'
)
_SQL_QUOTE = re.compile(r'["`\[]')


def quote(part: str) -> str:
    return '"' + part.replace('"', '""') + '"' if "." in part or '"' in part else part


def join(parts: Iterable[str]) -> str:
    return ".".join(map(quote, parts))


def split(fqn: str) -> list[str]:
    """Return the parts that `join` made this FQN from."""
    if '"' not in fqn:
        return fqn.split(".")
    return [bare or quoted.replace('""', '"') for quoted, bare in _FQN_PART.findall(fqn)]


def split_sql(name: str) -> list[str]:
    """Return the non-empty parts of a name as typed in SQL, without their quotes, backticks or brackets."""
    if not _SQL_QUOTE.search(name):
        return [part for part in name.split(".") if part]
    parts = (
        bare or bracketed or ticked.replace("``", "`") or quoted.replace('""', '"')
        for quoted, ticked, bracketed, bare in _SQL_PART.findall(name)
    )
    return [part for part in parts if part]
