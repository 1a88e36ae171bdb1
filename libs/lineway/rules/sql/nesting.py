"""Refuses, by its tokens alone, a statement on which sqlglot's compiled parser would run out of stack or time."""

from sqlglot import Parser
from sqlglot.tokenizer_core import Token, TokenType

from lineway.rules.sql.limits import MAX_CHAIN, MAX_DEPTH, UnreadableError

TOO_MANY_STEPS = "Parsing the statement takes too many steps."

_OPENS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE}
_CLOSES = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END}
_SET_OPERATIONS = {TokenType.UNION, TokenType.EXCEPT, TokenType.INTERSECT, TokenType.INSERT}
# The parser loops over these, where it recurses over most else.
_SEPARATORS = {TokenType[name] for name in ("COMMA", "AND", "OR", "WHEN", "PLUS", "DPIPE")} | _SET_OPERATIONS
# It recurses over these even across separators.
_STARTS = {TokenType.SELECT, TokenType.FROM, TokenType.COLON_EQ, TokenType.WITH}
_NOTABLE = _OPENS | _CLOSES | _SEPARATORS | _STARTS | {TokenType.PIPE_GT, TokenType.JOIN, TokenType.LT}


def check_nesting(tokens: list[Token]) -> None:
    outer: list[tuple[int, int, int]] = []
    chain = starts = 0  # the tokens since a separator, and the starts, in this bracket and those around it
    weight, steps, previous = 1, 0, 0
    for index, token in enumerate(tokens):
        kind = token.token_type
        if kind not in _NOTABLE:
            continue
        chain += index - previous
        steps += weight * (index - previous)
        previous = index
        if chain + starts > MAX_CHAIN:
            break
        if kind in _OPENS:
            outer.append((chain, starts, weight))
            if len(outer) > MAX_DEPTH:
                raise UnreadableError(f"The statement is nested over {MAX_DEPTH} deep.")
            before = tokens[index - 1].token_type
            if before in Parser.TYPE_TOKENS:  # `struct(...)` is read once as a type and once as a call.
                weight *= 2
            elif before == TokenType.R_BRACKET:  # Each subscript goes over all that come before it.
                steps += chain * 10
        elif kind in _CLOSES:
            chain, starts, weight = outer.pop() if outer else (chain, starts, weight)
        elif kind in _STARTS:
            starts += tokens[index - 1].token_type != TokenType.DISTINCT
        elif kind == TokenType.LT:
            starts += tokens[index - 1].token_type in Parser.NESTED_TYPE_TOKENS
        elif kind == TokenType.JOIN:  # It ends a chain, but is recursed over while it has no condition.
            chain, starts = outer[-1][0] if outer else 0, starts + 1
        elif kind == TokenType.PIPE_GT:  # Each step of a pipe copies the query so far.
            steps += index * 10
        else:
            around = outer[-1] if outer else (0, 0, 1)
            chain, starts = around[0], around[1] if kind in _SET_OPERATIONS else starts
    if chain + starts + len(tokens) - previous > MAX_CHAIN:
        raise UnreadableError(f"The statement has over {MAX_CHAIN:,} joins, or tokens in a row with no separator.")
    if steps > 100_000 + 8 * len(tokens):
        raise UnreadableError(TOO_MANY_STEPS)
