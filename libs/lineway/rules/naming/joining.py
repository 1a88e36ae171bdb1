"""Works out the changes of the settings that make several tables one asset."""

from collections.abc import Iterator, Sequence

from lineway.rules.naming import fqn
from lineway.rules.naming.compiled import compiled
from lineway.rules.naming.entries import ALIASES, EntryChange
from lineway.rules.naming.settings import NamingRules
from lineway.rules.naming.settings_edit import MAPPING

ANY_SERVICE = "SERVICE"  # This stands for a name of the admin's choice, and is only ever the whole value of a mapping.


def changes_to_join(rules: NamingRules, tables: Sequence[str]) -> list[EntryChange]:
    """`tables` are FQNs, of which the first stays unless another is better. No setting can join some tables."""
    names = [fqn.split(table) for table in tables]
    services = list(dict.fromkeys(name[0] for name in names))
    if len(services) == len(names) and len({_lowered(name[1:]) for name in names}) == 1:
        changes = _joining_services(rules, services)
    else:
        kept = min(names, key=lambda name: (_lowered(name[1:]).count("default"), _is_namespace(name[0])))
        changes = (change for name in names if name != kept for change in _aliasing(rules, name, kept))
    distinct = {(each.setting, each.key.lower() if each.setting == ALIASES else each.key): each for each in changes}
    return [change for change in distinct.values() if change.after != change.before]


def _joining_services(rules: NamingRules, services: list[str]) -> Iterator[EntryChange]:
    targets = (fqn.split(target)[0] for target in rules.settings.table_aliases.values())
    named = (each for each in services if not _is_namespace(each))
    kept = next(named, None) or next((each for each in targets if each in services), ANY_SERVICE)
    for service in services:
        if service == kept:
            continue
        # An alias ignores case, so it cannot lead from `crm` to `CRM`.
        if _is_namespace(service) or service.lower() == kept.lower():
            yield from _redirecting(rules, [service], [kept])
            yield from _remapping(rules, service, kept)
        else:
            yield from _aliasing(rules, [service], [kept])


def _remapping(rules: NamingRules, service: str, kept: str) -> Iterator[EntryChange]:
    """Maps every namespace that has `service` today. A service that looks like a namespace may be that of others."""
    mapping, services = rules.settings.namespace_to_service_mapping, compiled(rules).services
    keys = [key for key, name in mapping.items() if name == service]
    unkeyed = [*rules.catalog_services, *([service] if _is_namespace(service) or not keys else [])]
    keys += [namespace for namespace in unkeyed if services.of(namespace, "").name == service]
    return (EntryChange(MAPPING, key, mapping.get(key), kept) for key in sorted(keys))


def _aliasing(rules: NamingRules, old: list[str], new: list[str]) -> Iterator[EntryChange]:
    if _lowered(old) == _lowered(new):
        return
    yield from _redirecting(rules, old, new)
    yield EntryChange(ALIASES, fqn.join(old), rules.settings.table_aliases.get(fqn.join(old)), fqn.join(new))


def _redirecting(rules: NamingRules, old: list[str], new: list[str]) -> Iterator[EntryChange]:
    """Aliases do not chain, so whatever an alias leads to `old` needs one that leads straight to `new`."""
    aliases = rules.settings.table_aliases
    for key, value in aliases.items():
        source, target = fqn.split(key), fqn.split(value)
        shared = min(len(target), len(old))
        if _lowered(target[:shared]) == _lowered(old[:shared]):
            source, target = [*source, *old[shared:]], [*new, *target[shared:]]
            key = key if len(old) == shared else fqn.join(source)
            after = None if _lowered(source) == _lowered(target) else fqn.join(target)
            yield EntryChange(ALIASES, key, aliases.get(key), after)


def _is_namespace(service: str) -> bool:
    """A namespace that nothing maps stands as its own service."""
    return ":" in service


def _lowered(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(part.lower() for part in parts)
