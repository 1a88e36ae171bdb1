"""The naming rules are indexed once, so that a name costs about the same under ten thousand rules as under one."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.servers import usual_spelling
from lineway.rules.naming.services import Services
from lineway.rules.naming.settings import NamingRules


class PathRule(NamedTuple):
    position: int  # Of several rules that match, the first in the settings applies.
    text: str
    path: str  # Every path that the rule matches gets this one.


class PathRules:
    """A rule matches a path segment by segment, and also covers every path below one that it matches."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._rules: dict[tuple[str, str], PathRule] = {}
        globs: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for position, text in enumerate(texts):
            pattern = parse_namespace(text)
            path = pattern.path
            while path.endswith("/*"):
                path = path.removesuffix("/*")
            self._rules.setdefault((pattern.server, pattern.path), PathRule(position, text, path))
            globs[pattern.server][pattern.path.count("/") + 1].append(pattern.path)
        self._indexes = {
            server: {depth: GlobIndex(each) for depth, each in by_depth.items()} for server, by_depth in globs.items()
        }

    def first_match(self, server: str, path: str) -> PathRule | None:
        segments = path.split("/")
        # A path that is cut to the rule's depth has no slash to spare, so no `*` can reach across one.
        matches = (
            self._rules[server, glob]
            for depth, index in self._indexes.get(server, {}).items()
            if depth <= len(segments)
            for glob in index.matching("/".join(segments[:depth]))
        )
        return min(matches, default=None)


class TableAliases:
    """An alias of all four parts can change a table's leaf, and with it the catalog entries that could match."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self.by_lowered_parts = {tuple(fqn.split(old.lower())): fqn.split(new) for old, new in aliases.items()}
        # An unmapped service is named by its usual spelling, so an alias that gives another must apply to that too.
        for (service, *rest), new in sorted(self.by_lowered_parts.items()):
            new[0] = usual_spelling(new[0])
            self.by_lowered_parts.setdefault((usual_spelling(service), *rest), new)
        self.new_leaves: dict[int, set[int]] = {}
        self.old_leaves: dict[int, set[int]] = {}
        for old, new in self.by_lowered_parts.items():
            if len(new) == 4:
                old_leaf, new_leaf = leaf_of(old[3]), leaf_of(new[3])
                self.new_leaves.setdefault(old_leaf, set()).add(new_leaf)
                self.old_leaves.setdefault(new_leaf, set()).add(old_leaf)


class CompiledRules(NamedTuple):
    """This holds no catalog entry, and its size depends on the rules alone, so a process can keep it."""

    services: Services
    path_rules: PathRules
    aliases: TableAliases


# The indexes are not kept on the rules themselves, because `model_copy` would carry them over to other settings.
_by_rules_id: dict[int, CompiledRules] = {}


def compiled(rules: NamingRules) -> CompiledRules:
    """The first call for an object builds its indexes, and they last for as long as that object does."""
    if id(rules) not in _by_rules_id:
        settings = rules.settings
        indexes = CompiledRules(Services(rules), PathRules(settings.path_rules), TableAliases(settings.table_aliases))
        _by_rules_id[id(rules)] = indexes
        weakref.finalize(rules, _by_rules_id.pop, id(rules), None)
    return _by_rules_id[id(rules)]
