"""The text of an expression, as it is stored with an edge."""

import re

from sqlglot import ErrorLevel, exp

from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import MAX_EXPRESSION
from lineway.rules.sql.parsing import grammar

_MAX_NODES = 120  # More would not fit in the text.
_NUMBER = re.compile(r"""("[^"]*"|`[^`]*`|'[^']*')|(?<![\w.$#])0(?![\w.])""")


class Printer:
    def __init__(self, dialect: Dialect) -> None:
        self._generator = grammar(dialect).generator(unsupported_level=ErrorLevel.IGNORE, comments=False)
        self._texts: dict[int, str] = {}
        self._room = 0

    def text(self, node: exp.Expr | None) -> str:
        """The caller keeps the node alive, since its text is remembered by its identity."""
        if node is None:
            return ""
        if id(node) not in self._texts:
            self._texts[id(node)] = self._printed(node)
        return self._texts[id(node)]

    def _printed(self, node: exp.Expr) -> str:
        self._room = _MAX_NODES
        try:
            text = self._generator.generate(self._start_of(node), copy=False)
        except Exception:  # sqlglot cannot print every tree, least of all a cut one. The edge holds without its text.
            return "…"
        text = _NUMBER.sub(lambda match: "?" if match[1] in (None, "'?'") else match[1], text)
        return text if len(text) <= MAX_EXPRESSION else text[: MAX_EXPRESSION - 1] + "…"

    def _start_of(self, node: exp.Expr) -> exp.Expr:
        """A copy of the first nodes of a tree. Printing changes a tree, and a whole copy could take long."""
        self._room -= 1
        if self._room < 0 and not isinstance(node, exp.Identifier | exp.Literal | exp.Var):
            return exp.Var(this="…")
        arguments: dict[str, object] = {}
        for key, argument in node.args.items():
            if isinstance(argument, exp.Expr):
                arguments[key] = self._start_of(argument)
            elif type(argument) is list:
                kept = argument[: max(self._room, 1)]
                arguments[key] = [self._start_of(each) if isinstance(each, exp.Expr) else each for each in kept]
            elif argument is not None:
                arguments[key] = argument
        return type(node)(**arguments)
