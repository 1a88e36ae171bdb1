"""Follows a script's statements in order."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineway.rules.sql import changes, definitions, files
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.expressions import trace
from lineway.rules.sql.limits import TOO_DEEP, UnreadableError, Work
from lineway.rules.sql.parsing import Parsed, grammar
from lineway.rules.sql.queries import trace_query, with_ctes
from lineway.rules.sql.results import Name, Problem, Schemas
from lineway.rules.sql.rewrites import NAME
from lineway.rules.sql.scopes import Mark, Scope, Statement
from lineway.rules.sql.tables import Stay, Tables
from lineway.rules.sql.values import Doubt, Field, Relation, Value, opaque

_MAKES_TEMPORARY = re.compile(
    r"create (?:or replace )?(?:local |global )?(?:temp|temporary|volatile) (?:table|view) "
    rf"(?:if not exists )?({NAME})",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w$#@]+")
_EXCERPT = 200
_SEVERAL = "Several variables are set at once."
_APPLY: dict[type, Callable[[exp.Expr, Scope, Tables], object]] = {
    exp.Create: definitions.create,
    exp.Alter: definitions.alter,
    exp.Drop: definitions.drop,
    exp.Use: definitions.use,
    exp.MultitableInserts: changes.insert_into_several,
    exp.LoadData: files.load,
    exp.Export: files.export,
    **dict.fromkeys((exp.Insert, exp.Update, exp.Delete, exp.Merge), changes.change),
}


class Run:
    """One pass over a script."""

    def __init__(self, dialect: Dialect, schemas: Schemas, passing: frozenset[Stay], tables_only: bool) -> None:
        self.work = Work(tables_only)
        self.tables = Tables(dialect, schemas, self.work, passing)
        self.problems: list[Problem] = []
        self.queries: list[tuple[Relation, Statement]] = []  # those whose rows go to no table
        self.sources: dict[Name, None] = {}
        self.ctes: set[str] = set()
        self.mark: Mark | None = None
        self.variables: dict[str, Value] = {}

    def follow(self, parsed: Parsed) -> None:
        tables = self.tables
        tables.position += 1
        self.work.start_statement()
        change = partial(changes.change, tables=tables)
        statement = Statement(
            parsed.text, tables.dialect, self.work, self.variables, trace_query, tables.read, change, Value(self.work)
        )
        statement.mark, statement.pairings, reason = self.mark, tables.pairings, parsed.fault
        try:
            if parsed.tree:
                self._apply(parsed.tree, Scope(statement))
        except UnreadableError as error:
            reason = str(error)
        except RecursionError:
            reason = TOO_DEEP
        except (AttributeError, LookupError, TypeError, ValueError, AssertionError, SqlglotError):
            # sqlglot accepts much that is no SQL, and then its tree lacks parts that every real statement has.
            reason = "The statement is incomplete, or of a form that is not understood."
        self.sources |= statement.sources
        self.ctes |= statement.ctes
        if reason:
            self.problems.append(Problem(parsed.number, reason, parsed.text[:_EXCERPT]))
            self._spoil(parsed, statement)

    def _apply(self, node: exp.Expr, scope: Scope) -> None:
        tables, result = self.tables, None
        if apply := _APPLY.get(type(node)):
            apply(node, with_ctes(node, scope), tables)
        elif isinstance(node, exp.Query | exp.Values | exp.Pivot):
            result = self._query(node, scope)
        elif isinstance(node, exp.Copy):
            result = files.copy(node, scope, tables)
        elif isinstance(node, exp.TruncateTable):
            for table in node.expressions:
                if node.args.get("partition") or table.args.get("partition"):
                    tables.write(tables.key(table), "update", [], None, scope.statement)
                else:
                    changes.empty(tables.key(table), scope, tables)
        elif isinstance(node, exp.Cache):
            if node.expression:
                definitions.make(node.this, trace_query(node.expression, scope), scope, tables, temporary=True)
        elif isinstance(node, exp.Declare | exp.Set):
            result = self._assign(node, scope)
        else:
            word = _WORD.match(scope.statement.text)
            raise UnreadableError(f"This {word[0][:40].upper() + ' ' if word else ''}statement is not understood.")
        if result:
            self.queries.append((result, scope.statement))

    def _query(self, node: exp.Expr, scope: Scope) -> Relation | None:
        result, first = trace_query(node, scope), node
        while isinstance(first, exp.SetOperation | exp.Subquery):
            first = first.this
        into = first.args.get("into")
        if into and not isinstance(into.this.this, exp.Parameter):
            definitions.make(into.this, result, scope, self.tables, bool(into.args.get("temporary")))
            return None
        variables = [into.this.this] if into else []
        if self.tables.dialect in ("tsql", "mysql"):
            assignments = (each for each in first.expressions if isinstance(each, exp.EQ | exp.PropertyEQ))
            variables += [each.this for each in assignments if isinstance(each.this, exp.Parameter)]
        for variable in variables:
            value = result.whole(self.work).add(result.rows or Value(self.work))
            self.variables[variable.name.lower()] = value if len(result.fields) == 1 else value.doubted(_SEVERAL)
        return result

    def _assign(self, node: exp.Expr, scope: Scope) -> Relation:
        values = []
        for item in node.expressions:
            if isinstance(columns := item.args.get("kind"), exp.Schema):  # It is a T-SQL table variable.
                declared = definitions.declared_columns(columns.expressions, scope, self.tables)
                definitions.make(exp.Table(this=item.this[0].copy()), declared, scope, self.tables, temporary=True)
                continue
            if isinstance(item, exp.DeclareItem):
                targets, source = item.this, item.args.get("default")
            else:
                targets, source = item.this.this.expressions or [item.this.this], item.this.expression
            value = trace(source, scope) if source else Value(self.work)
            for target in targets:
                self.variables[target.name.lower()] = value if len(targets) == 1 else value.doubted(_SEVERAL)
            values.append(Field(None, value))
        return Relation(values)

    def _spoil(self, parsed: Parsed, statement: Statement) -> None:
        """An unread statement may have changed any table of the script that it names, or made a temporary one."""
        tables = self.tables
        doubt = Doubt(f"Statement {parsed.number} could not be read.")
        words = set(_WORD.findall(parsed.text.lower()))
        for key, content in tables.contents.items():
            if key.parts and key.parts[-1].lower() in words:
                content.rows.add_doubts({doubt})
                content.unnamed = True
        self.work.start_statement()
        if made := _MAKES_TEMPORARY.match(parsed.text):
            with suppress(SqlglotError, UnreadableError):
                key = tables.key(exp.to_table(made[1], dialect=grammar(tables.dialect)), temporary=True)
                tables.create(key, opaque(Value(self.work, [doubt])), statement).temporary = True


def run_script(script: list[Parsed], dialect: Dialect, schemas: Schemas, tables_only: bool = False) -> Run:
    """Follows the script, and does so again if a table that was read turned out not to last."""
    passing: frozenset[Stay] = frozenset()
    for _ in range(2):
        run = Run(dialect, schemas, passing, tables_only)
        for parsed in script:
            run.follow(parsed)
        if run.tables.found_passing <= passing:
            break
        passing = frozenset(run.tables.found_passing)
    return run
