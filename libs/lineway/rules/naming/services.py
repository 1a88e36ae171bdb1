"""A service is the first part of an FQN. The settings or the catalog say which one a namespace belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.servers import known_to_differ, usual_spelling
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
        self._globs = GlobIndex(key for key in self._mapping if "*" in key and SCOPE_MARK not in key)
        self._scoped_globs = GlobIndex(key for key in self._mapping if "*" in key and SCOPE_MARK in key)
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for key in (*self._mapping, *self._catalog):
            if (usual := usual_spelling(key)) != key:
                self._spellings[usual].add(key)
        self._cached_find = lru_cache(maxsize=4096)(self._find)

    def of(self, namespace: str, scope: str) -> Service:
        return self._cached_find(namespace, scope)

    def _find(self, namespace: str, scope: str) -> Service:
        """A key or a catalog address counts for every spelling of its server that has none of its own."""
        usual = usual_spelling(namespace)
        others = sorted(
            each
            for each in {usual, *self._spellings.get(usual, ())}
            if each != namespace and not known_to_differ(each, namespace)
        )
        if namespace not in self._mapping and (keys := [each for each in others if each in self._mapping]):
            first = Service(self._mapping[keys[0]], "exact key", keys[0])
            return _unless_tied(usual, first, map(self._mapping.__getitem__, keys))
        suffixes = [SCOPE_MARK + scope, ""] if scope else [""]
        prefixes = [namespace[: boundary.start()] for boundary in _BOUNDARY.finditer(namespace)]
        for candidate in (namespace, *reversed(prefixes)):
            for suffix in suffixes:
                if (key := candidate + suffix) in self._mapping:
                    return Service(self._mapping[key], "exact key" if candidate == namespace else "prefix key", key)
        globs = [*self._globs.matching(namespace), *self._scoped_globs.matching(namespace + suffixes[0])]
        globs = globs or [glob for each in others for glob in self._globs.matching(each)]
        if globs:
            most_specific = max(map(_literal_length, globs))
            best = sorted(key for key in globs if _literal_length(key) == most_specific)
            return _unless_tied(
                usual, Service(self._mapping[best[0]], "glob key", best[0]), map(self._mapping.__getitem__, best)
            )
        if recorded := self._catalog.get(namespace) or [name for key in others for name in self._catalog.get(key, ())]:
            return _unless_tied(usual, Service(recorded[0], "catalog address", namespace), recorded)
        return Service(usual, "unmapped")


def _literal_length(glob: str) -> int:
    return len(glob) - glob.count("*")


def _unless_tied(namespace: str, first: Service, names: Iterable[str]) -> Service:
    distinct = tuple(sorted(set(names)))
    return first if len(distinct) == 1 else Service(namespace, "unmapped", tied=distinct)
