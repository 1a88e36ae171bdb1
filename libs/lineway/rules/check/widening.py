"""Tells what new columns do to a script that stays as it is, by tracing it without them and with them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from lineway.rules.check.results import Conflict, Widened, Widening
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.sql import findings
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import TOO_DEEP, UnreadableError
from lineway.rules.sql.parsing import Parsed, parse_script
from lineway.rules.sql.results import Name, Problem, Schema
from lineway.rules.sql.scopes import Pairing
from lineway.rules.sql.statements import run_script
from lineway.rules.sql.values import Relation, Value

_UNLISTED = "\0"  # This column stands for all those that no schema lists, so that they keep their place in a row.
_Names = Sequence[str | None]


class _Trace(NamedTuple):
    pairings: list[Pairing]
    outputs: dict[Name | int, Relation]  # A query that makes no table goes by its number.
    made: set[Name]  # The script gives these tables their columns.
    named: Value
    problems: list[Problem]


def widen(texts: Sequence[str], dialect: Dialect, task: Widening) -> Widened:
    script = parse_script(texts, dialect)
    before = {each.name: _closed(each.schema, each.added, keep=False) for each in task.tables}
    after = {each.name: _closed(each.schema, each.added, keep=True) for each in task.tables}
    try:
        old, new = (_trace(script, dialect, schemas, task.target) for schemas in (before, after))
    except (UnreadableError, RecursionError) as error:
        return Widened(problems=(Problem(1, str(error) if isinstance(error, UnreadableError) else TOO_DEEP, ""),))
    written = _words("\n".join(texts))
    mentioned = {(each.name, name.lower()) for each in task.tables for name in each.added if _words(name) <= written}
    made = ((name, old.outputs[name].names, new.outputs[name].names) for name in sorted(old.made & new.made))
    gains = tuple(
        (name, Schema(tuple(each for each in now if each and each != _UNLISTED), _UNLISTED not in now), added)
        for name, was, now in made
        if (added := tuple(each for each, _ in _gains(was, now)))
    )
    leaves = {word for each in task.tables if each.added and each.name.parts for word in _words(each.name.parts[-1])}
    naming = {each.number for each in script if not leaves.isdisjoint(_words(each.text))}
    conflict = next(_conflicts(old, new, mentioned, task.is_new), None)
    return Widened(conflict, gains, tuple(each for each in new.problems if each.statement in naming))


def _words(text: str) -> set[str]:
    return {word for name in names_in(text) for word in name.split(".")}


def _closed(schema: Schema, added: Sequence[str], keep: bool) -> Schema:
    new = set(added)
    columns = [name for name in schema.columns if keep or name not in new]
    if not schema.complete:
        columns.insert(0, _UNLISTED)
    return Schema(tuple(columns), complete=True)


def _trace(script: list[Parsed], dialect: Dialect, schemas: Mapping[Name, Schema], target: Name | None) -> _Trace:
    run = run_script(script, dialect, lambda name: schemas.get(name, Schema((_UNLISTED,), complete=True)))
    run.work.start_again()
    tables, named, made = run.tables, Value(run.work), set()
    outputs: dict[Name | int, Relation] = {}
    for number, (result, statement) in enumerate(run.queries, 1):
        named.add(statement.named)
        outputs[target if target and number == len(run.queries) else number] = result
    for content in (*tables.ended, *tables.contents.values()):
        named.add(content.named)
    for key, content in findings.lasting(tables).items():
        outputs[tables.names[key]] = tables.relation(content, with_earlier=False)
        if content.declared:
            made.add(tables.names[key])
    return _Trace(tables.pairings, outputs, made | ({target} if target in outputs else set()), named, run.problems)


def _conflicts(old: _Trace, new: _Trace, mentioned: set[tuple[Name, str]], is_new: bool) -> Iterator[Conflict]:
    paired = map(partial(_still_paired, is_new=is_new), old.pairings, new.pairings)
    if len(old.pairings) != len(new.pairings) or not all(paired):
        yield "position"
    unsure, sure = _doubted(new.named) - _doubted(old.named), _linked(new.named) - _linked(old.named)
    if not mentioned.isdisjoint(unsure if is_new else unsure | sure):
        yield "name"
    for key, now in new.outputs.items():
        was = old.outputs.get(key, now)
        if key in new.made and _repeats(now.names) > _repeats(was.names):
            yield "name"
        if not is_new and _results_differ(was, now):  # A new query has been compared with the last one already.
            yield "values"


def _still_paired(old: Pairing, new: Pairing, is_new: bool) -> bool:
    """Both rows must gain the same columns at the same places."""
    longer, shorter = _gains(old.longer, new.longer), _gains(old.shorter, new.shorter)
    widths_known = _UNLISTED not in (*new.longer, *new.shorter)
    if new.may_differ and widths_known:
        longer = _gains(old.longer[: len(old.shorter)], new.longer[: len(new.shorter)])
    elif new.may_differ and not shorter:
        return not any(followers for _, followers in longer)
    elif is_new and widths_known and len(new.longer) == len(new.shorter) and len(old.longer) != len(old.shorter):
        return True  # The script was written for the new columns.
    return _folded(longer) == _folded(shorter)


def _gains(old: _Names, new: _Names) -> list[tuple[str, int]]:
    """Gives each new column, with the number of old ones that follow it."""
    gained, kept = [], 0
    for name in new:
        if kept < len(old) and name == old[kept]:
            kept += 1
        else:
            gained.append((name or "", len(old) - kept))
    return gained


def _folded(gains: list[tuple[str, int]]) -> list[tuple[str, int]]:
    return [(name.lower(), followers) for name, followers in gains]


def _results_differ(old: Relation, new: Relation) -> bool:
    kept = set(old.names)
    was, now = ([side.rows, *(value for name, value in side.fields if name in kept)] for side in (old, new))
    return list(map(_linked, was)) != list(map(_linked, now))


def _repeats(names: _Names) -> int:
    listed = [name.lower() for name in names if name and name != _UNLISTED]
    return len(listed) - len(set(listed))


def _linked(value: Value | None) -> set[tuple[Name | None, str]]:
    return {(table, column.lower()) for table, column, _, _ in value.links} if value else set()


def _doubted(value: Value) -> set[tuple[Name | None, str]]:
    return {(each.table, each.column.lower()) for each in value.doubts if each.column}
