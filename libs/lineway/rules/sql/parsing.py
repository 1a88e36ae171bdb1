"""Turns a script's texts into parsed statements, within the limits."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError

from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import MAX_SCRIPT, MAX_STATEMENT, MAX_STATEMENTS, MAX_TEXT, TOO_DEEP, UnreadableError
from lineway.rules.sql.lossy_calls import disguise_lossy_calls, restore_names
from lineway.rules.sql.nesting import TOO_MANY_STEPS, check_nesting
from lineway.rules.sql.normalise import normalised_statements
from lineway.rules.sql.rewrites import rewritten
from lineway.rules.sql.transactions import rolled_back
from lineway.rules.sql.tsql_batches import statements_of_batch

# sqlglot logs the SQL that it cannot parse or print. That is a result here, and users' text does not belong in logs.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

# After TABLE or VIEW, such a word is the name of a table or column. BigQuery's TABLE FUNCTION is the exception.
_ROUTINE = re.compile(
    r"(?:create|alter) (?:(?!(?:table|view) )\S+ ){0,4}?"
    r"(?:proc|procedure|function|trigger|package|macro|table function(?! as ))\b",
    re.IGNORECASE,
)
_NODES_PER_TOKEN = 12  # The parser makes more only by trying one reading after another, which can be exponential.


class Parsed(NamedTuple):
    number: int
    text: str
    tree: exp.Expr | None
    fault: str = ""


@cache
def grammar(dialect: Dialect) -> sqlglot.Dialect:
    # sqlglot's Athena hands over to a second parser, which takes no limit on nodes.
    return sqlglot.Dialect.get_or_raise({"generic": None, "athena": "trino"}.get(dialect, dialect))


def parse_script(texts: Sequence[str], dialect: Dialect) -> list[Parsed]:
    statements = list(split_script(texts, dialect))
    undone = rolled_back([each.text for each in statements], dialect)
    script = (each for statement in statements for each in parse_rewritten(statement, dialect))
    return [_undone(each) if each.number - 1 in undone else each for each in script]


def _undone(parsed: Parsed) -> Parsed:
    """A change that is rolled back gives no edge. It still fails without its sources, so it is listed as unread."""
    if parsed.tree is None or (isinstance(parsed.tree, exp.Query) and not parsed.tree.find(exp.DML, exp.Into)):
        return parsed
    return parsed._replace(tree=None, fault="The statement is rolled back.")


def split_script(texts: Sequence[str], dialect: Dialect, exact: bool = False) -> Iterator[Parsed]:
    """Yields the statements with no trees yet. With `exact`, they keep their literals, and none is left out."""
    size = 0
    for number, (text, fault) in enumerate(_statements(texts, dialect, exact), 1):
        size += 0 if fault else len(text)
        if size > MAX_SCRIPT or number > MAX_STATEMENTS:
            limit = f"{MAX_SCRIPT:,} characters" if size > MAX_SCRIPT else f"{MAX_STATEMENTS:,} statements"
            yield Parsed(number, text, None, f"The script is not read from here on: it is over {limit}.")
            return
        yield Parsed(number, text, None, fault)


def parse_rewritten(statement: Parsed, dialect: Dialect) -> list[Parsed]:
    """Gives nothing for a statement that has no bearing on lineage."""
    if statement.fault:
        return [statement]
    return [_parsed(statement.number, each, dialect) for each in rewritten(statement.text, dialect)]


def _statements(texts: Sequence[str], dialect: Dialect, exact: bool) -> Iterator[tuple[str, str]]:
    """Each normalised statement, with the reason for not reading it if there is one."""
    for text in texts:
        if len(text) > MAX_TEXT:
            yield text[:1000], f"The text is over {MAX_TEXT:,} characters."
            continue
        for batch in normalised_statements(text, dialect, exact=exact):
            if _ROUTINE.match(batch):
                if dialect == "tsql" or re.search(r"\bbegin\b", batch, re.I):  # Its body holds semicolons.
                    yield batch, "The text is not read from here on: it defines a routine."
                    break
                if re.search(r"\b(?:select|from)\b", batch, re.I):
                    yield batch, "A routine that reads tables is not followed."
                elif exact:
                    yield batch, "A routine is not followed."
                continue
            for statement in statements_of_batch(batch) if dialect == "tsql" else [batch]:
                too_long = len(statement) > MAX_STATEMENT
                yield statement, f"The statement is over {MAX_STATEMENT:,} characters." if too_long else ""


def _parsed(number: int, text: str, dialect: Dialect) -> Parsed:
    try:
        return Parsed(number, text, parse_statement(text, dialect))
    except UnreadableError as error:
        return Parsed(number, text, None, str(error))


def parse_statement(text: str, dialect: Dialect) -> exp.Expr:
    # Athena's DDL is Hive's, and of the dialects that quote with backticks, Spark's accepts the most.
    like_spark = dialect in ("athena", "generic") and ("`" in text or text[:15].lower() == "create external")
    language = grammar("spark" if like_spark else dialect)
    try:
        tokens = language.tokenize(text)
        check_nesting(tokens)
        disguised = disguise_lossy_calls(tokens, dialect)
        trees = language.parser(max_nodes=100 + _NODES_PER_TOKEN * len(tokens)).parse(tokens, text)
    except UnreadableError:
        raise
    except ParseError as error:
        raise UnreadableError(_explained(error)) from error
    except RecursionError as error:
        raise UnreadableError(TOO_DEEP) from error
    except Exception as error:  # On bad input, sqlglot also raises whatever its own code runs into.
        raise UnreadableError("The statement cannot be parsed.") from error
    if len(trees) != 1 or trees[0] is None:
        raise UnreadableError("The statement cannot be parsed.")
    return restore_names(trees[0]) if disguised else trees[0]


def _explained(error: ParseError) -> str:
    if "Maximum number of AST nodes" in str(error):
        return TOO_MANY_STEPS
    near = error.errors[0].get("highlight") if error.errors else None
    return f"The statement cannot be parsed near {near[:40]}." if near else "The statement cannot be parsed."
