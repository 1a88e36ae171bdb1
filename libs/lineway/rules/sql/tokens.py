"""Cuts SQL into tokens in linear time, by each dialect's rules for quotes and comments."""

import re
from functools import cache

from lineway.rules.sql.dialects import SPARK, Dialect

_BACKSLASH_ESCAPES = SPARK | {"bigquery", "hive", "mysql", "redshift", "snowflake"}
_DOUBLE_QUOTED_STRINGS = SPARK | {"bigquery", "hive", "mysql"}
_DOLLAR_QUOTES = {"postgres", "redshift", "duckdb", "snowflake", "databricks", "generic"}
_NESTED_COMMENTS = SPARK | {"postgres", "redshift", "duckdb", "tsql"}
_LINE_COMMENTS = {
    "mysql": r"--(?=\s|\Z)|#",
    "bigquery": "--|#",
    "snowflake": "--|//",
}


def _quoted(quote: str, backslash: bool) -> str:
    if backslash:
        return rf"{quote}(?>[^{quote}\\]++|\\.|{quote}{quote})*+{quote}"
    return rf"{quote}(?>[^{quote}]++|{quote}{quote})*+{quote}"


def _block_comment(dialect: Dialect) -> str:
    if dialect not in _NESTED_COMMENTS:
        return r"/\*.*?\*/"
    comment = plain = r"[^*/]++|\*(?!/)|/(?!\*)"
    for _ in range(8):
        whole = rf"/\*(?>{comment})*+\*/"
        comment = f"{plain}|{whole}"
    return whole


def _strings(dialect: Dialect) -> list[str]:
    backslash = dialect in _BACKSLASH_ESCAPES
    strings = []
    if dialect == "bigquery":
        strings += [rf"[rRbB]{{0,2}}{mark}(?>\\.|(?!{mark}).)*+(?:{mark})?" for mark in ("'''", '"""')]
    if dialect in SPARK:
        strings += ["[rR]'[^']*+'", '[rR]"[^"]*+"']
    if dialect == "oracle":
        strings.append(r"[nN]?[qQ]'(?:\[.*?(?:\]'|\Z)|\{.*?(?:\}'|\Z)|\(.*?(?:\)'|\Z)|<.*?(?:>'|\Z))")
        strings.append(r"[nN]?[qQ]'(?P<mark>\S).*?(?:(?P=mark)'|\Z)")
    if dialect in _DOLLAR_QUOTES:
        strings.append(r"\$(?P<tag>(?:[A-Za-z_]\w{0,62})?)\$.*?(?:\$(?P=tag)\$|\Z)")
    if dialect in ("postgres", "duckdb"):
        strings.append("[eE]" + _quoted("'", backslash=True))
    quotes = "'\"" if dialect in _DOUBLE_QUOTED_STRINGS else "'"
    return strings + [f"(?:[nNxX]|[rRbB]{{1,2}})?{_quoted(quote, backslash)}" for quote in quotes]


@cache
def token_pattern(dialect: Dialect) -> re.Pattern[str]:
    """Matches the space and comments before a token (`gap`) and the token, whose kind is the match's `lastgroup`.

    A quote or comment that is never closed takes the rest of the text, so that nothing is scanned twice.
    """
    words = [r"[^\W\d][\w$]*+(?!['\"])", _quoted("`", backslash=False)]
    if dialect == "bigquery":
        words.insert(0, r"[A-Za-z]\w*+(?>-\w++){1,8}+(?=\.[\w`])")  # A project's name may hold dashes.
    if dialect not in _DOUBLE_QUOTED_STRINGS:
        words.append(_quoted('"', backslash=False))
    if dialect == "tsql":
        words.append(r"\[(?>[^\]]++|\]\])*+\]?")
    if dialect == "snowflake":
        words.append(r"@[^\s,;()]++")
    kinds = {
        "word": "|".join(words),
        "string": "|".join(_strings(dialect)),
        "number": r"(?<![\w$#.`\"\]])(?>\d++\.?\d*+|\.\d++)(?>[eE][-+]?\d++)?+(?![\w$])",
        "parameter": r"(?<![\w)\]\"`'])%(?:\(\w{1,128}\))?s\b|(?<![\w:\[\])\"'`]):\d++(?!\s?\])",
        "unclosed": r"(?:['\"`]|/\*).*",
        "other": r"\w[\w$]*+|->>?|\#>>?|::|=>|.|\Z",
    }
    comment = rf"(?:{_LINE_COMMENTS.get(dialect, '--')})[^\r\n]*+|{_block_comment(dialect)}"
    tokens = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(rf"(?P<gap>(?>[\s\ufeff]++|{comment})*+)(?:{tokens})", re.DOTALL)
