"""A service is the first part of an FQN. The settings or the catalog say which one a namespace belongs to."""

import fnmatch
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from lineway.rules.naming.settings import SCOPE_MARK, NamingRules

_BOUNDARY = re.compile(r"(?=[/:,])|(?<=[/:])")


class Service(NamedTuple):
    name: str
    rule: Literal["exact key", "prefix key", "glob key", "catalog address", "unmapped"]
    key: str = ""
    tied: tuple[str, ...] = ()  # These services fit equally well, so none of them was chosen.


class Services:
    def __init__(self, rules: NamingRules) -> None:
        self._mapping = rules.settings.namespace_to_service_mapping
        self._catalog = rules.catalog_services
        self._globs = {key: glob_pattern(key) for key in self._mapping if "*" in key}
        self._cache: dict[tuple[str, str], Service] = {}

    def of(self, namespace: str, scope: str) -> Service:
        if (namespace, scope) not in self._cache:
            self._cache[namespace, scope] = self._find(namespace, scope)
        return self._cache[namespace, scope]

    def _find(self, namespace: str, scope: str) -> Service:
        suffixes = [SCOPE_MARK + scope, ""] if scope else [""]
        prefixes = [namespace[: boundary.start()] for boundary in _BOUNDARY.finditer(namespace)]
        for candidate in (namespace, *reversed(prefixes)):
            for suffix in suffixes:
                if (key := candidate + suffix) in self._mapping:
                    return Service(self._mapping[key], "exact key" if candidate == namespace else "prefix key", key)
        globs = [
            key
            for key, pattern in self._globs.items()
            if pattern.match(namespace + suffixes[0] if SCOPE_MARK in key else namespace)
        ]
        if globs:
            most_specific = max(map(_literal_length, globs))
            best = sorted(key for key in globs if _literal_length(key) == most_specific)
            return _unless_tied(
                namespace, Service(self._mapping[best[0]], "glob key", best[0]), map(self._mapping.__getitem__, best)
            )
        if recorded := self._catalog.get(namespace):
            return _unless_tied(namespace, Service(recorded[0], "catalog address", namespace), recorded)
        return Service(namespace, "unmapped")


def glob_pattern(glob: str) -> re.Pattern[str]:
    """`*` is the only wildcard."""
    return re.compile(fnmatch.translate(glob.replace("[", "[[]").replace("?", "[?]")))


def _literal_length(glob: str) -> int:
    return len(glob) - glob.count("*")


def _unless_tied(namespace: str, first: Service, names: Iterable[str]) -> Service:
    distinct = tuple(sorted(set(names)))
    return first if len(distinct) == 1 else Service(namespace, "unmapped", tied=distinct)
