"""Keeps the arguments that sqlglot would take for a unit of time, or leave out, although they may be columns.

sqlglot keeps every argument of a function that it does not know, so these calls are parsed under another name.
"""

from collections.abc import Sequence
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from lineway.rules.sql.dialects import Dialect

_DISGUISE = "\0"
# Each function is given with the least number of arguments at which sqlglot loses one.
_TRINO = {"DATE_TRUNC": 2, "DATE_ADD": 3, "DATE_DIFF": 3}
_SPARK = {"DATE_TRUNC": 2, "TRUNC": 2, "PERCENTILE": 3, "WINDOW": 2}
_LOSSY: dict[Dialect, dict[str, int]] = {
    "postgres": {"DATE_TRUNC": 2, "DATE_BIN": 3},
    "redshift": {"DATE_TRUNC": 2},
    "duckdb": {"DATE_TRUNC": 2, "DATETRUNC": 2, "DATE_DIFF": 3, "DATEDIFF": 3, "TIME_BUCKET": 3},
    "trino": _TRINO,
    "athena": _TRINO,
    "spark": _SPARK,
    "databricks": _SPARK,
}


def disguise_lossy_calls(tokens: Sequence[Token], dialect: Dialect) -> bool:
    """Returns whether it has changed a token, so that the tree needs `restore_names`."""
    lossy, disguised = _LOSSY.get(dialect, {}), False
    brackets: list[tuple[Token, int]] = []  # Each open bracket has the token before it, and its arguments so far.
    for before, token in pairwise(tokens) if lossy else ():
        if token.token_type in (TokenType.L_PAREN, TokenType.L_BRACKET):
            brackets.append((before, 1))
        elif token.token_type == TokenType.COMMA and brackets:
            brackets[-1] = brackets[-1][0], brackets[-1][1] + 1
        elif token.token_type in (TokenType.R_PAREN, TokenType.R_BRACKET) and brackets:
            name, arguments = brackets.pop()
            if arguments >= lossy.get(name.text.upper(), arguments + 1):
                name.text, disguised = name.text + _DISGUISE, True
                if name.token_type == TokenType.WINDOW:  # sqlglot knows this word only as the start of a clause.
                    name.token_type = TokenType.VAR
    return disguised


def restore_names(tree: exp.Expr) -> exp.Expr:
    """A table or alias with a list of columns looks like a call, so it may have been disguised too."""
    for node in tree.find_all(exp.Anonymous, exp.Identifier):
        if isinstance(node.this, str) and node.this.endswith(_DISGUISE):
            node.set("this", node.this.removesuffix(_DISGUISE))
    return tree
