"""Turns what a script left in each table into results."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from lineway.rules.sql.limits import MAX_EDGES, TOO_DEEP, UnreadableError
from lineway.rules.sql.printing import Printer
from lineway.rules.sql.results import Candidate, ColumnEdge, Mode, Name, Read, Untraced, Write, candidates_of
from lineway.rules.sql.tables import Content, Tables
from lineway.rules.sql.values import AGGREGATION, SUBTYPES, UNLISTED, Doubt, Value


def lasting(tables: Tables) -> dict[Name, Content]:
    return {
        key: content
        for key, content in tables.contents.items()
        if not content.temporary and (content.mode != "rename" or content.earlier != key)
    }


def mode_of(key: Name, content: Content) -> Mode:
    return "rename" if content.earlier not in (None, key) else content.mode


def writes(tables: Tables) -> list[Write]:
    printer, found, edges = Printer(tables.dialect), [], 0
    for key, content in lasting(tables).items():
        try:
            found.append(_write(key, content, tables, printer, MAX_EDGES - edges))
        except UnreadableError as error:
            found.append(_without_columns(key, content, tables, str(error)))
        except RecursionError:
            found.append(_without_columns(key, content, tables, TOO_DEEP))
        edges += len(found[-1].edges)
    return found + [Write(tables.names[key], "drop", kind) for key, kind in tables.dropped.items()]


def _without_columns(key: Name, content: Content, tables: Tables, reason: str) -> Write:
    mode = mode_of(key, content)
    old = _renamed_from(mode, content, tables)
    sources = tuple(sorted({*content.sources, *([old] if old else [])}))
    untraced = Untraced(None, reason, tuple(Candidate(source, None) for source in sources), unbounded=True)
    return Write(tables.names[key], mode, content.kind, sources, untraced=(untraced,), renamed_from=old)


def _renamed_from(mode: Mode, content: Content, tables: Tables) -> Name | None:
    return tables.names[content.earlier] if content.earlier and mode == "rename" else None


def _write(key: Name, content: Content, tables: Tables, printer: Printer, room: int) -> Write:
    mode = mode_of(key, content)
    relation = tables.relation(content, with_earlier=mode == "rename")
    rows = relation.rows or Value(tables.work)
    outputs: dict[str | None, Value] = {None: rows}
    for name, value in relation.fields:
        if name is None:
            rows.add(value.doubted("A result column has no name."))
        else:
            outputs[name] = Value(tables.work).add(outputs[name]).add(value) if name in outputs else value
    for rest in relation.rests:
        if rest.expected:
            rows.add(rest.whole.doubted(UNLISTED))
    if sum(len(value.links) + len(value.doubts) for value in outputs.values()) > room:
        raise UnreadableError(f"The script has over {MAX_EDGES:,} column edges.")
    edges = [edge for name, value in outputs.items() for edge in _edges(name, value, printer)]
    used = {(edge.source, edge.source_column) for edge in edges}
    used |= {(source, column[:end]) for source, column in used for end in _dots(column)}  # A field uses its struct.
    unused = {link[:2] for link in content.named.links} - used
    edges += [ColumnEdge(source, column, None, False, None, False, "") for source, column in sorted(unused)]
    if content.named.doubts:
        rows.add_doubts(content.named.doubts.difference(*(value.doubts for value in outputs.values())))
    untraced = _untraced_outputs(outputs)
    table, old = tables.names[key], _renamed_from(mode, content, tables)
    sources = {edge.source for edge in edges} | {each.source for each in candidates_of(untraced)}
    named = tuple(each for each, _ in relation.fields)
    return Write(
        table,
        mode,
        content.kind,
        sources=tuple(sorted({*content.sources, *(sources - {table}), *([old] if old else [])})),
        columns=named,
        complete=bool(content.declared or old) and not relation.is_open and None not in named,
        edges=tuple(edges),
        constants=tuple(each for each, value in outputs.items() if each and _is_constant(value)),
        untraced=tuple(untraced),
        renamed_from=old,
        location=content.location,
    )


def _dots(path: str) -> list[int]:
    return [index for index, character in enumerate(path) if character == "."] if "." in path else []


def _is_constant(value: Value) -> bool:
    return not (value.links or value.doubts or value.from_rows)


def _edges(target: str | None, value: Value, printer: Printer) -> list[ColumnEdge]:
    """A column that arrives both masked and bare is not masked."""
    bare = {link[:2] for link in value.links if link[2] <= AGGREGATION and not link[3]}
    edges = {}
    for (source, column, role, masked), step in value.links.items():
        direct = role <= AGGREGATION and target is not None
        masking = direct and masked and (source, column) not in bare
        edge = ColumnEdge(source, column, target, direct, SUBTYPES[role], masking, printer.text(step))
        edges[source.location, source.parts, column, role] = edge
    return [edges[key] for key in sorted(edges)]


def _untraced_outputs(outputs: dict[str | None, Value]) -> list[Untraced]:
    """Columns whose positions are not known all have the same doubts, so they share their candidates."""
    explained: dict[frozenset[Doubt], list[Untraced]] = {}
    found = []
    for name, value in outputs.items():
        if doubts := frozenset(value.doubts):
            if doubts not in explained:
                explained[doubts] = _untraced(doubts)
            found += [replace(each, column=name) for each in explained[doubts]]
    return found


def _untraced(doubts: frozenset[Doubt]) -> list[Untraced]:
    by_reason: dict[str, list[Doubt]] = {}
    for doubt in doubts:
        by_reason.setdefault(doubt.reason, []).append(doubt)
    found = []
    for reason, group in sorted(by_reason.items()):
        columns: dict[Name, list[str | None]] = defaultdict(list)
        for doubt in group:
            if doubt.table:
                columns[doubt.table].append(doubt.column)
        candidates = [
            Candidate(table, column) for table in sorted(columns) for column in sorted(columns[table], key=_or_empty)
        ]
        found.append(Untraced(None, reason, tuple(candidates), unbounded=len(candidates) < len(group)))
    return found


def _or_empty(column: str | None) -> str:
    return column or ""


def reads(sources: Iterable[Name], used: Value) -> list[Read]:
    certain: dict[Name, set[str]] = {source: set() for source in sources}
    possible: dict[Name, set[str | None]] = {}
    for table, column, _, _ in used.links:
        certain.setdefault(table, set()).add(column)
    for doubt in used.doubts:
        if doubt.table:
            certain.setdefault(doubt.table, set())
            possible.setdefault(doubt.table, set()).add(doubt.column)
    return [
        Read(
            table,
            tuple(sorted(columns)),
            tuple(sorted(each for each in possible.get(table, ()) if each and each not in columns)),
            complete=None not in possible.get(table, ()),
        )
        for table, columns in sorted(certain.items())
    ]
