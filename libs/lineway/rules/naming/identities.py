"""The namer gives each address its asset's name under today's settings and catalog. Symlinks are followed later."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address, leaf_of
from lineway.rules.naming.compiled import compiled
from lineway.rules.naming.ids import name_id
from lineway.rules.naming.namespaces import parse_namespace, uri
from lineway.rules.naming.paths import series_path
from lineway.rules.naming.platforms import GLUE, Kind
from lineway.rules.naming.servers import usual_spelling
from lineway.rules.naming.services import Service
from lineway.rules.naming.settings import NamingRules
from lineway.rules.naming.tables import DEFAULT, REST_SCHEMES, final_name, may_be_default

_HDFS_DEFAULT_PORT = ":8020"


class Identity(Struct, frozen=True, gc=False):
    key: int  # Addresses with equal keys are one asset.
    kind: Kind
    service: str
    fqn: str
    parts: tuple[str, ...] = ()  # A table has three: its database, schema and name.
    entry: int | None = None  # This is the id of the catalog entry's address, if one matches.
    in_metastore: bool = False  # A metastore or a database names the table, and not just a warehouse folder.
    tied: tuple[str, ...] = ()  # These names fit equally well, so none of them was chosen.
    rules: tuple[str, ...] = ()  # `lineway explain` shows these sentences to say how the name came about.
    has_host: bool = False  # An event gave a real host for this path, or for this table's metastore.
    in_warehouse: bool = False  # An event named this table with the warehouse of a REST catalog as its database.


class Namer:
    """Before you `identify` addresses, fetch the catalog entries for their `leaves` and pass those to `learn`.

    A namer keeps every entry that it learns, so make one for each piece of work. That is cheap for the same `rules`.
    """

    def __init__(self, rules: NamingRules) -> None:
        self.services, self._path_rules, self._aliases = compiled(rules)
        self._catalog: dict[tuple[str, int], dict[int, list[str]]] = defaultdict(dict)

    def leaves(self, addresses: Iterable[Address]) -> set[int]:
        own = {leaf for address in addresses if address.kind == "table" for leaf in _leaves(address)}
        return own.union(*(self._aliases.new_leaves.get(leaf, ()) for leaf in own))

    def leaves_affected_by(self, catalog_leaves: set[int]) -> set[int]:
        return catalog_leaves.union(*(self._aliases.old_leaves.get(leaf, ()) for leaf in catalog_leaves))

    def learn(self, entries: Iterable[Address]) -> None:
        for entry in entries:
            self._catalog[usual_spelling(entry.namespace), entry.leaf][entry.id] = fqn.split(entry.name)

    def identify(self, address: Address) -> Identity:
        """A topic or path has the same key in the catalog as in events, so the caller must set its `entry`."""
        service = self.services.of(address.namespace, address.scope)
        if address.registered and address.kind != "path":
            service = Service(address.namespace, "catalog address")
        if address.registered and address.kind == "table":
            parts = fqn.split(address.name)
            return self._aliased(self._match(service.name, address.leaf, parts, parts, exact=False), exact=False)
        if address.kind == "path":
            return self._path(address, service)
        if address.kind == "dashboard":
            name = f"{fqn.quote(service.name)}.{address.name}"
            return Identity(name_id("dashboard", name), "dashboard", service.name, name, tied=service.tied)
        if address.kind == "topic":
            name = fqn.join((service.name, address.name))
            return Identity(name_id("topic", name), "topic", service.name, name, tied=service.tied)
        return self._table(address, service)

    def _table(self, address: Address, service: Service) -> Identity:
        parsed = parse_namespace(address.namespace)
        platform = parsed.platform
        parts = fqn.split(address.name)
        rules = []
        final = final_name(parsed.scheme, parts[-1])
        if final != parts[-1] and not self._has_alias(service.name, parts, shortest=4):
            rules.append(f"{parts[-1]} is a slice or a build of {final}")
            parts[-1] = final
        leaf = address.leaf if final == parts[-1] and not rules else leaf_of(parts[-1])
        known: list[str | None] = [*[None] * (3 - len(parts)), *parts[-3:]]
        defaults = [DEFAULT, DEFAULT, DEFAULT]
        if len(parts) == 2 and platform.default_schema:
            known, defaults[1] = [parts[0], None, parts[1]], platform.default_schema
        elif len(parts) == 2 and parsed.scheme == GLUE:
            defaults[0] = address.namespace.rpartition(":")[2] or DEFAULT
        filled = [part or default for part, default in zip(known, defaults, strict=True)]
        identity = self._match(service.name, leaf, known, filled, platform.exact_case)
        unclaimed = identity.entry is None and not identity.tied and not self._has_alias(service.name, filled)
        if unclaimed and len(parts) == 3 and may_be_default(parsed, parts[0]):
            parts[0] = DEFAULT
            in_default = self._match(service.name, leaf, parts, parts, platform.exact_case)
            if in_default.entry is not None or self._has_alias(service.name, parts):
                identity = in_default
        in_metastore = platform.kind != "path"
        identity = replace(
            identity, in_metastore=in_metastore, tied=identity.tied or service.tied, rules=(*rules, *identity.rules)
        )
        return replace(
            self._aliased(identity, platform.exact_case),
            has_host=in_metastore and not parsed.local,
            in_warehouse=parsed.scheme in REST_SCHEMES and len(parts) == 3,
        )

    def _has_alias(self, service: str, parts: list[str], shortest: int = 2) -> bool:
        aliases = self._aliases.by_lowered_parts
        lowered = tuple(part.lower() for part in (service, *parts)) if aliases else ()
        return any(lowered[:length] in aliases for length in range(shortest, len(lowered) + 1))

    def _match(self, service: str, leaf: int, known: Sequence[str | None], filled: list[str], exact: bool) -> Identity:
        """Take the one catalog entry that agrees with the known parts, or else the name with defaults filled in."""
        matches = self._catalog.get((usual_spelling(service), leaf), {})
        attempts = [(known, exact), (filled, exact), (known, True)] if matches else []
        for number, (wanted, with_case) in enumerate(attempts):
            narrowed = {entry: parts for entry, parts in matches.items() if _agrees(parts, wanted, with_case)}
            if len(narrowed) == 1:
                return _catalog_identity(service, *narrowed.popitem())
            if narrowed or number == 0:
                matches = narrowed
            if not matches:
                break
        name = fqn.join((service, *filled))
        key = name_id("table", service, filled if exact else [part.lower() for part in filled])
        tied = tuple(sorted(fqn.join((service, *parts)) for parts in matches.values())) if matches else ()
        rules = ("missing parts take their defaults",) if None in known else ()
        return Identity(key, "table", service, name, tuple(filled), tied=tied, rules=rules)

    def _aliased(self, identity: Identity, exact: bool) -> Identity:
        if not self._aliases.by_lowered_parts:
            return identity
        whole = (identity.service, *identity.parts)
        lowered = tuple(part.lower() for part in whole)
        for length in (4, 3, 2, 1):
            if (new := self._aliases.by_lowered_parts.get(lowered[:length])) is not None:
                service, *parts = (*new, *whole[length:])
                target = self._match(service, leaf_of(parts[-1]), parts, parts, exact)
                rule = f"the alias {fqn.join(whole[:length])} -> {fqn.join(new)} applies"
                return replace(target, in_metastore=True, rules=(*identity.rules, rule, *target.rules))
        return identity

    def _path(self, address: Address, service: Service) -> Identity:
        """Two buckets of one service stay apart, so a mapping renames a path only if it gives a URI or adds a host."""
        server, path, rules = address.namespace, address.name, []
        if service.rule != "unmapped":
            parsed = parse_namespace(server)
            if ":/" in service.name:
                target = parse_namespace(service.name)
                server, path = target.server, target.path + path
            elif parsed.local:
                server = f"{parsed.scheme}://{service.name}"
        if rule := self._path_rules.first_match(server, path):
            path = rule.path
            rules.append(f"the path rule {rule.text} applies")
        else:
            path = series_path(path)  # A catalog entry or an older address may still hold a date.
        # Jobs cite one HDFS name node both with and without its default port, so the key leaves the port out.
        host = server.removesuffix(_HDFS_DEFAULT_PORT) if server.startswith("hdfs://") else server
        name = uri(server, path if path or "://" in server else "/")
        key, has_host = name_id("path", host, path), not parse_namespace(server).local
        return Identity(key, "path", service.name, name, tied=service.tied, rules=tuple(rules), has_host=has_host)


def _leaves(address: Address) -> set[int]:
    """A slice or a build is looked up by its table's name, and by its own if an alias gives that."""
    table = fqn.split(address.name)[-1]
    final = final_name(parse_namespace(address.namespace).scheme, table)
    return {address.leaf} if final == table else {leaf_of(table), leaf_of(final)}


def _catalog_identity(service: str, address_id: int, parts: list[str]) -> Identity:
    name = fqn.join((service, *parts))
    return Identity(
        address_id, "table", service, name, tuple(parts), address_id, True, rules=(f"the catalog holds {name}",)
    )


def _agrees(parts: list[str], wanted: Sequence[str | None], with_case: bool) -> bool:
    return all(
        want is None or part == want or (not with_case and part.lower() == want.lower())
        for part, want in zip(parts, wanted, strict=True)
    )
