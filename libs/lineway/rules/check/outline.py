"""Lists what each statement of a changed file does to a table. Whatever may do more than is listed is a problem."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace
from sqlglot import exp

from lineway.rules.check.alterations import ALTER, changes_of
from lineway.rules.check.results import Alter, Change, Define, Move, Operation, Outline, Outlining
from lineway.rules.sql import findings
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.normalise import normalise
from lineway.rules.sql.parsing import Parsed, parse_rewritten, parse_statement, split_script
from lineway.rules.sql.results import Name, Problem, Schema
from lineway.rules.sql.rewrites import NAME
from lineway.rules.sql.statements import Run
from lineway.rules.sql.tables import Content

# goose, sql-migrate, dbmate, pogo, MyBatis and Play keep a migration's undoing in the same file, after such a line.
_UNDOING = re.compile(
    r"^[ \t]*+(?:--|#)[ \t-]*+(?:\+goose down|\+migrate down|migrate: ?(?:down|rollback)|// ?@undo|!downs)\b",
    re.I | re.M,
)
_TEMPLATE = re.compile(r"\{\{|\{%")
_WHOLE_TABLE = re.compile(r"(?:rename to|set schema|swap with|as|append from)\b", re.I)
# Lineage passes over these, and yet they can remove a table or change what a query returns.
_UNSEEN_EFFECTS = re.compile(
    r"(?:drop|alter|create or replace) (?!(?:unique )?index|sequence|statistics|role|user|session|warehouse)"
    r"|create policy|rollback|abort",
    re.I,
)
_HARMLESS_CALL = re.compile(r"setval|set_config|pg_\w+", re.I)
_EXCERPT = 200


def outline(text: str, dialect: Dialect, task: Outlining) -> Outline:
    if task.path.lower().endswith((".down.sql", "/down.sql")):
        return Outline()
    if not text.strip():
        return Outline(problems=(Problem(1, "The file is empty.", ""),))
    text = _UNDOING.split(text, maxsplit=1)[0]
    if _TEMPLATE.search(text) and _TEMPLATE.search(normalise(text, dialect)):
        return Outline(problems=(Problem(1, "The file is a template. Give its compiled SQL, or dbt's manifest.", ""),))
    statements = list(split_script([text], dialect, exact=True))
    run = Run(dialect, lambda _: Schema((), complete=False), frozenset(), tables_only=True)
    operations: list[Operation] = []
    for statement in statements:
        try:
            operations += _operations(statement, run, task if len(statements) == 1 else None)
        except UnreadableError as error:
            run.problems.append(Problem(statement.number, str(error), statement.text[:_EXCERPT]))
    if (task.table or run.queries) and not operations and not run.problems:
        run.problems.append(Problem(1, "The file neither changes a table nor is a single query.", ""))
    return Outline(tuple(operations), tuple(run.problems))


def _operations(statement: Parsed, run: Run, lone: Outlining | None) -> Iterator[Operation]:
    tables = run.tables
    if not statement.fault and (alter := ALTER.fullmatch(statement.text)) and not _WHOLE_TABLE.match(alter[2]):
        key = _key(alter[1], run)
        if key not in tables.contents:  # Only temporary tables stay there.
            yield from (Alter(tables.names[key], change) for change in changes_of(alter[2], tables.dialect))
        return
    parts = parse_rewritten(statement, tables.dialect)
    if not parts and _UNSEEN_EFFECTS.match(statement.text):
        raise UnreadableError("What this statement does to tables and their values is not followed.")
    for parsed in parts:
        run.sources.clear()
        queries = len(run.queries)
        run.follow(parsed)
        effects = list(_effects(parsed, run))
        yield from effects
        if effects or len(run.queries) == queries or not isinstance(parsed.tree, exp.Query | exp.Values):
            continue
        if lone and lone.table:
            yield Define(tables.names[_key(lone.table, run)], parsed.text, tuple(run.sources), replaces=True)
        elif lone and run.sources:
            table = Name((PurePosixPath(lone.path).stem,))
            yield Define(table, parsed.text, tuple(run.sources), replaces=True, named_by_file=True)
        elif lone or not all(_HARMLESS_CALL.fullmatch(call.name) for call in parsed.tree.find_all(exp.Anonymous)):
            raise UnreadableError("This query makes no table that is named, or calls a function that may change one.")
        elif not run.sources or parsed.tree.find(exp.Anonymous):
            run.queries.pop()


def _key(name: str, run: Run) -> Name:
    table = parse_statement(f"SELECT * FROM {name}", run.tables.dialect).find(exp.Table)
    if table is None or not re.fullmatch(NAME, name):
        raise UnreadableError(f"{name[:100]} is no table's name.")
    return run.tables.key(table)


def _effects(parsed: Parsed, run: Run) -> Iterator[Operation]:
    """Takes what the last statement did out of the run, so that the next one starts from tables as they are stored."""
    tables = run.tables
    lasting, names = findings.lasting(tables), tables.names
    moved = {key: each.earlier for key, each in lasting.items() if each.earlier and each.earlier != key}
    if moved:
        yield Move(tuple((names[old], names[new]) for new, old in moved.items()))
    yield from (Alter(names[key], Change("dropped")) for key in tables.dropped)
    for key, content in lasting.items():
        del tables.contents[key]
        if content.declared or isinstance(parsed.tree, exp.Create):
            in_session = bool(run.variables) or any(
                tables.contents[each].was_read for each in tables.contents.keys() - lasting
            )
            yield replace(_definition(names[key], content, parsed), in_session=in_session)
        elif isinstance(parsed.tree, exp.Update) and content.written and not parsed.tree.args.get("with_"):
            yield from (Alter(names[key], Change("recomputed", name)) for name, _ in content.written.values())
        elif key not in moved:
            yield Alter(names[key], Change("rows"))
    tables.dropped.clear()
    tables.altered.clear()


def _definition(table: Name, content: Content, parsed: Parsed) -> Define:
    tree = parsed.tree
    assert tree is not None
    replaces = not isinstance(tree, exp.Create) or bool(tree.args.get("replace"))
    if not isinstance(tree, exp.Create) or tree.expression:
        return Define(table, parsed.text, tuple(content.sources), replaces=replaces)
    items = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
    listed = (each for each in items if isinstance(each, exp.ColumnDef))
    columns = tuple((each.name, each.kind.sql() if each.kind else None) for each in listed)
    known = columns and not tree.find(exp.LikeProperty, exp.InheritsProperty)
    return Define(table, columns=columns if known else None, replaces=replaces)
