"""Takes out of SQL what cannot change its lineage, so that a repeated statement is recognised without parsing it."""

import re
from dataclasses import dataclass

from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import MAX_TEXT
from lineway.rules.sql.tokens import token_pattern


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BEFORE_NAMES = _words("FROM JOIN TO INTO AS TABLE LOCATION DIRECTORY INPATH INFILE OUTFILE -> ->> #> #>>")
_CALLS_WITH_NAMES = _words("IDENTIFIER TABLE COLUMNS UNLOAD READ_PARQUET READ_CSV READ_CSV_AUTO READ_JSON READ_FILES")
# These run the SQL in a string. It is not followed, but impact looks in it for the names of tables.
_BEFORE_CODE = _words("DO PLPGSQL EXEC EXECUTE IMMEDIATE SP_EXECUTESQL")
_CALLS_WITH_CODE = _words("EXEC EXECUTE OPENQUERY DBLINK DBLINK_EXEC EXTERNAL_QUERY")
_OPTION_LISTS = _words("OPTIONS WITH FILES")
_LOCATION_OPTIONS = _words("PATH URI URIS LOCATION EXTERNAL_LOCATION 'PATH' \"PATH\"")
_TIME_UNITS = _words("'YEAR' 'QUARTER' 'MONTH' 'WEEK' 'DAY' 'HOUR' 'MINUTE' 'SECOND' 'EPOCH'")
_BEFORE_VALUES = _words("SELECT THEN ELSE WHEN AND OR NOT LIKE DISTINCT INTERVAL DATE TIME TIMESTAMP ZONE ESCAPE")
_ENDS_KEYS = _words("SELECT FROM HAVING LIMIT OFFSET FETCH UNION EXCEPT INTERSECT QUALIFY WINDOW")
_GROUPS_KEYS = _words("BY , ( ROLLUP CUBE SETS")
_STRUCTURE = _ENDS_KEYS | _words("( ) [ ] { } , ; BY VALUES GO")
_DBT_SUFFIX = re.compile(r"(?<=__dbt_tmp)\d+")
_EQUALS = re.compile(r"\s*+=")
_ITEM_END = re.compile(r"\s*+[,)]")
_KEY_END = re.compile(r"\s*+:(?!:)")
_ALIAS_END = re.compile(r"\s*+(?:,|from\b)", re.IGNORECASE)
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")


@dataclass(slots=True)
class _Bracket:
    """What is known of the text since an opening bracket, or since the start of the statement."""

    opener: str = ""  # the token before the bracket
    mark: str = ""
    start: int = 0
    verbatim: bool = False  # Every literal in it may name something.
    keys: bool = False  # A number in it may be the position of a column.
    rows: bool = False  # It is in a VALUES list.
    commas: int = 0
    last_row: str = ""


def normalise(text: str, dialect: Dialect) -> str:
    """The text with no comments, with single spaces, and with `'?'` and `0` for literals that cannot change lineage.

    Lists of such literals, and rows of them, shrink to one. The result parses as the text does, and has the same
    lineage. It takes linear time and never raises. A text of over `MAX_TEXT` characters is returned as it is.
    """
    return text if len(text) > MAX_TEXT else "; ".join(normalised_statements(text, dialect))


def normalised_statements(text: str, dialect: Dialect, number: str = "0", exact: bool = False) -> list[str]:
    """Each statement of the text, normalised. `number` is what stands for a number. `exact` keeps every literal."""
    statements: list[str] = []
    out: list[str] = []
    outer: list[_Bracket] = []
    bracket = _Bracket(verbatim=exact)
    last = before_last = option = ""
    for match in token_pattern(dialect).finditer(text):
        kind = match.lastgroup or ""
        gap, token = match.group("gap", kind)
        upper = token.upper()
        if kind == "string":
            if not _is_name(match, upper, (before_last, last), option, bracket, dialect):
                token = "'?'"
        elif kind == "number":
            if not (bracket.verbatim or (bracket.keys and last in ("BY", ",", "(") and token.isdigit())):
                token = number
        elif kind == "parameter":
            token = "'?'"
        elif upper in _STRUCTURE:
            if token == ";" or (upper == "GO" and dialect == "tsql" and "\n" in gap and _alone(match)):
                statements.append("".join(out).strip())
                out, outer, bracket, last = [], [], _Bracket(verbatim=exact), ""
                continue
            if token in "([{":
                outer.append(bracket)
                bracket = _opened(bracket, token, (before_last, last), len(out))
            elif token in ")]}" and outer:
                closed, bracket = bracket, outer.pop()
                if bracket.rows and not exact and _drop_repeated_row(out, closed, bracket):
                    last = token
                    continue
            elif token == ",":
                bracket.commas += 1
            elif last != "DISTINCT":  # IS DISTINCT FROM starts no clause.
                bracket.keys, bracket.rows = upper == "BY", upper == "VALUES"
        elif upper == "SP_RENAME" or upper == "SEARCH_PATH":
            bracket.verbatim = True
        elif bracket.opener in _OPTION_LISTS and last in ("(", ","):
            option = upper
        if bracket.opener == "IN" and last == "," and token in ("'?'", number) and _repeats(match, token, out, bracket):
            out.pop()
            last = upper
            continue
        out.append(" " + token if gap and last != "(" and token not in (")", ",") else token)
        before_last, last = last, upper
    statements.append("".join(out).strip())
    # dbt puts the time in the names of its temporary tables.
    return [_DBT_SUFFIX.sub("", each) if "__dbt_tmp" in each else each for each in statements if each]


def _alone(match: re.Match[str]) -> bool:
    return _LINE_END.match(match.string, match.end()) is not None


def _repeats(match: re.Match[str], token: str, out: list[str], bracket: _Bracket) -> bool:
    """Whether a literal is a whole item of a list, and so is the only one before it."""
    is_second = len(out) == bracket.start + 3 and out[-2].lstrip() == token
    return is_second and not bracket.verbatim and _ITEM_END.match(match.string, match.end()) is not None


def _opened(around: _Bracket, mark: str, before: tuple[str, str], start: int) -> _Bracket:
    last = before[1]
    if mark == "[" and last == "=":
        return _Bracket(around.opener, "(", start, around.verbatim)  # It lists the values of an option.
    pivot = last in ("PIVOT", "UNPIVOT") or before in (("INCLUDE", "NULLS"), ("EXCLUDE", "NULLS"))
    keys = (around.keys and last in _GROUPS_KEYS) or before == ("DISTINCT", "ON")
    return _Bracket(last, mark, start, around.verbatim or pivot, keys)


def _drop_repeated_row(out: list[str], row: _Bracket, values: _Bracket) -> bool:
    if row.opener not in (",", "VALUES") or len(out) - row.start > 5000:
        return False
    text, earlier = "".join(out[row.start :]).lstrip(), values.last_row
    values.last_row = text
    if row.opener == "," and text == earlier:
        del out[row.start - 1 :]
        return True
    return False


def _is_name(
    match: re.Match[str], upper: str, before: tuple[str, str], option: str, bracket: _Bracket, dialect: Dialect
) -> bool:
    """Whether a string may name a table, a location, a column or a field, or is needed to parse what holds it."""
    last = before[1]
    if bracket.verbatim or upper in _TIME_UNITS or upper.startswith(("'$.", "'$[", "'$'")):
        return True
    if last in _BEFORE_CODE or bracket.opener in _CALLS_WITH_CODE:
        return True
    if last in _BEFORE_NAMES:
        return before not in (("DISTINCT", "FROM"), ("SIMILAR", "TO"))
    if bracket.opener in _OPTION_LISTS:
        return upper in _LOCATION_OPTIONS or last in _LOCATION_OPTIONS or option in _LOCATION_OPTIONS
    if last == "[":
        return bracket.opener not in ("ARRAY", "(", ",", "SELECT", "IN")
    if bracket.opener in _CALLS_WITH_NAMES:
        return last == "("
    if bracket.opener == "NAMED_STRUCT":
        return bracket.commas % 2 == 0
    if bracket.mark == "{":
        return _KEY_END.match(match.string, match.end()) is not None
    if dialect == "tsql" and last in ("SELECT", ",") and _EQUALS.match(match.string, match.end()):
        return True
    if dialect in ("mysql", "tsql") and last not in _BEFORE_VALUES and (last[-1:].isalnum() or last[-1:] in ")`]_"):
        return _ALIAS_END.match(match.string, match.end()) is not None
    return before == ("*", "ILIKE")
