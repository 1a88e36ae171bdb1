"""The lineage of a SQL script. Nothing here does I/O, and no text makes it raise."""

from collections.abc import Sequence

from lineway.rules.sql import findings
from lineway.rules.sql.definitions import named_as_known
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.functions import users_functions
from lineway.rules.sql.limits import TOO_DEEP, UnreadableError
from lineway.rules.sql.parsing import parse_script
from lineway.rules.sql.results import Analysis, Name, Problem, Read, Schema, Schemas, TablesNamed, Write
from lineway.rules.sql.statements import Run, run_script
from lineway.rules.sql.values import Value


class Script:
    """Statements that ran in order in one session, parsed once for any number of questions.

    `statements` is one text or several, each of any number of statements. They are normalised first, so it makes no
    difference whether they already are.
    """

    def __init__(self, statements: str | Sequence[str], dialect: Dialect) -> None:
        self.dialect = dialect
        self._parsed = parse_script([statements] if isinstance(statements, str) else statements, dialect)

    def tables_named(self) -> TablesNamed:
        """The tables that the script reads, writes, renames or drops. A bare SELECT writes none."""
        run = run_script(self._parsed, self.dialect, lambda _: Schema((), complete=False), tables_only=True)
        tables, names = run.tables, run.tables.names
        held = [
            (names[key], content, findings.mode_of(key, content)) for key, content in findings.lasting(tables).items()
        ]
        written = {name for name, _, _ in held}
        unsure = {name for name in run.sources if name in tables.unqualified} - written
        return TablesNamed(
            reads=tuple(sorted(run.sources.keys() - unsure)),
            writes=tuple(sorted(name for name, _, mode in held if mode != "rename")),
            renames=tuple(
                (names[each.earlier], name) for name, each, mode in held if each.earlier and mode == "rename"
            ),
            drops=tuple(sorted(names[key] for key in tables.dropped)),
            maybe_temporary=tuple(sorted(unsure)),
            problems=tuple(run.problems),
            schemas_wanted=tuple(sorted(tables.asked)),
            makes=tuple(sorted(name for name, each, mode in held if each.declared or mode == "rename")),
            alters=tuple(sorted(names[key] for key in tables.redefined)),
            ctes=tuple(Name((each,)) for each in sorted(run.ctes)),
        )

    def analyse(self, schemas: Schemas, target: Name | None = None) -> Analysis:
        """What the script does to each table that outlasts it.

        `schemas` gives what is known of a table's columns, or None; a dictionary's `get` will do. Only a complete
        schema gives positions. In Spark SQL, a one-part name with no schema is taken for a temporary view, so give
        `Schema((), complete=False)` for one that is known to be a table.

        `target` is the table that the script's last query makes, as for a dbt model or a view's definition. It counts
        only if the script writes no table by itself. A result column that the text does not name takes its name from
        the target's complete schema, by position.
        """
        run = run_script(self._parsed, self.dialect, schemas)
        run.work.start_again()  # What was traced before the steps ran out is still reported.
        problems = run.problems
        writes: list[Write] = []
        reads: list[Read] = []
        try:
            if target and run.queries and not findings.lasting(run.tables):
                _make_target(run, target)
            writes = findings.writes(run.tables)
            reads = _reads(run)
        except UnreadableError as error:
            problems.append(Problem(self._parsed[-1].number, str(error), ""))
        except RecursionError:
            problems.append(Problem(self._parsed[-1].number, TOO_DEEP, ""))
        functions = users_functions((each.tree for each in self._parsed), self.dialect)
        return Analysis(tuple(writes), tuple(reads), tuple(problems), _temporary(run), functions)


def tables_named(statements: str | Sequence[str], dialect: Dialect) -> TablesNamed:
    return Script(statements, dialect).tables_named()


def analyse(
    statements: str | Sequence[str], dialect: Dialect, schemas: Schemas, target: Name | None = None
) -> Analysis:
    """See `Script.analyse`."""
    return Script(statements, dialect).analyse(schemas, target)


def _make_target(run: Run, target: Name) -> None:
    tables = run.tables
    result, statement = run.queries.pop()
    key = Name(target.parts, f"target {target.location}")  # No name in the text has this key.
    tables.names[key] = target
    tables.create(key, named_as_known(result, tables.layout(key), statement), statement)


def _reads(run: Run) -> list[Read]:
    tables, used = run.tables, Value(run.work)
    sources: list[Name] = []
    for result, statement in run.queries:
        used.add(result.whole(run.work)).add(statement.named).add(result.rows or statement.named)
        sources += statement.sources
    for content in (*tables.ended, *(each for each in tables.contents.values() if each.temporary)):
        if not content.was_read:
            used.add(tables.relation(content, with_earlier=False).whole(run.work)).add(content.named).add(content.rows)
            sources += content.sources
    return findings.reads(sources, used)


def _temporary(run: Run) -> tuple[Name, ...]:
    tables = run.tables
    gone = tables.left | {each.stay[1] for each in (*tables.ended, *tables.contents.values()) if each.declared}
    gone -= {*findings.lasting(tables), *tables.dropped, *(each.earlier for each in tables.contents.values())}
    return tuple(sorted({tables.names[key] for key in gone}))
