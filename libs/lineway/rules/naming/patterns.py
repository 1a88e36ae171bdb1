"""Matches the FQNs of assets against patterns, in which `*` stands for any text."""

from collections.abc import Collection

from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.platforms import Kind


class FqnPatterns:
    """Case counts in the names of paths and topics, but not in those of tables."""

    def __init__(self, patterns: Collection[str]) -> None:
        self.patterns = sorted(patterns)
        self._exact_case, self._any_case = _Matcher(patterns), _Matcher([each.lower() for each in patterns])

    def match(self, fqn: str, kind: Kind) -> bool:
        return self._any_case.match(fqn.lower()) if kind == "table" else self._exact_case.match(fqn)


class _Matcher:
    def __init__(self, patterns: Collection[str]) -> None:
        self._names = frozenset(patterns)
        self._globs = GlobIndex(each for each in patterns if "*" in each)

    def match(self, text: str) -> bool:
        return text in self._names or any(self._globs.matching(text))
