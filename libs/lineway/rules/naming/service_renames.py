"""Rewrites FQN patterns for services that a change of the settings or the catalog has renamed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.services import Services
from lineway.rules.naming.settings import SCOPE_MARK, NamingRules


class Rename(NamedTuple):
    old: str
    new: str  # This is the new name, or a pattern for the namespace if that name also covers other namespaces.


def renamed_services(before: NamingRules, after: NamingRules) -> list[Rename]:
    old_services, new_services = Services(before), Services(after)
    old_names, renames = {name for _, name in _entries(before)}, set()
    for key in {key for key, _ in _entries(before) ^ _entries(after)}:
        namespace, _, scope = key.partition(SCOPE_MARK)
        old, new = old_services.of(namespace, scope), new_services.of(namespace, scope)
        if old.rule != "unmapped" and old.name != new.name:
            is_new_name = new.rule != "unmapped" and new.name not in old_names
            renames.add(Rename(old.name, new.name if is_new_name else f"{namespace.rstrip('*')}*"))
    return sorted(renames)


def patterns_after_renames(pattern: str, renames: Iterable[Rename]) -> Iterator[str]:
    """Yields patterns that match under the new names what this one matched under the old."""
    pattern = pattern.replace('"', "")
    for old, new in renames:
        if pattern.lower().startswith(f"{old.lower()}."):
            yield new + pattern[len(old) :]
        elif _fits(old, head := pattern.partition(".")[0]) and not _fits(new, head):
            # A star that ends the first part may also stand for further parts.
            yield new + "*" * head.endswith("*") + pattern[len(head) :]


def _fits(name: str, pattern: str) -> bool:
    return "*" in pattern and any(GlobIndex([pattern.lower()]).matching(name.lower()))


def _entries(rules: NamingRules) -> set[tuple[str, str]]:
    """Pairs each namespace that is mapped or catalogued with its service."""
    catalogued = {(namespace, name) for namespace, names in rules.catalog_services.items() for name in names}
    return catalogued.union(rules.settings.namespace_to_service_mapping.items())
