"""Says in SQL that sqlglot parses what it would otherwise give up on. The input is one normalised statement."""

import re
from collections.abc import Callable

from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.normalise import normalise

_PART = r"""(?:"[^"]*+"|`[^`]*+`|\[[^\]]*+\]|[\w$#@-]++)"""
NAME = rf"{_PART}(?>\.++{_PART})*+"

# These move no data between tables. A materialised view's lineage is in its definition, not in its refresh.
_NO_LINEAGE = re.compile(
    r"(?:begin|begin (?:tran|transaction|work|isolation|read)\b.*|begin try|end|end (?:try|if|transaction))$"
    r"|(?:start transaction|commit|rollback|abort|savepoint|release|grant|revoke|deny|comment|show|desc|describe"
    r"|analyze|vacuum|optimize|refresh|msck|repair|reindex|cluster|lock|unlock|reset|unset|discard|uncache|print"
    r"|checkpoint|pragma|install|list|put|get|remove|add (?:jar|file)|update statistics|explain(?!.{0,40}analyze))\b"
    r"|(?:create|alter|drop)(?: or replace| or alter| unique| clustered| nonclustered| columnstore| temp| temporary)*"
    r" (?:index|sequence|role|user|session|warehouse|stage|file format|extension|type|statistics|policy|tag)\b"
    r"|(?:create(?: or replace)?|drop) (?:schema|database|catalog|namespace)\b(?!.* clone )"
    r"|drop (?:function|procedure|trigger)\b"
    rf"|alter (?:table|view|materialized view)(?: if exists)?(?: only)? {NAME} "
    r"(?!.*, ?(?:add|drop|rename|change) column )(?:owner to|cluster by|recover|execute"
    r"|(?:un)?set (?:tblproperties|options|tags?|comment|\()|(?:add|drop) (?:constraint|primary key|foreign key|index)"
    r"|(?:alter|modify) |enable|disable)",
    re.IGNORECASE,
)


def _renames(match: re.Match[str]) -> list[str]:
    pairs = re.findall(rf"(?:^|, ?)({NAME}) to ({NAME})", match[1], re.IGNORECASE)
    return [f"ALTER TABLE {old} RENAME TO {new}" for old, new in pairs] or [match[0]]


def _unload(match: re.Match[str]) -> list[str]:
    query = re.sub(r"''|\\'", "'", match[1])
    return [f"COPY ({normalise(query, 'redshift')}) TO {match[2]}"]


_Rewrite = str | Callable[[re.Match[str]], list[str]]
_RULES: list[tuple[str, _Rewrite]] = [
    (r"begin (?:try )?(.*)", r"\1"),
    (r"explain (?:analyze (?:verbose )?|\([^)]*\) )(.*)", r"\1"),
    (r"(create .*) with (?:no schema binding|(?:no )?data|(?:cascaded |local )?check option|read only)", r"\1"),
    (r"(create .{0,500}?) (?:deep|shallow) (clone .*)", r"\1 \2"),
    (r"(create .*) on commit (?:drop|delete rows|preserve rows)(.*)", r"\1\2"),
    (rf"(create materialized view {NAME}) (?:build|refresh|auto|backup) [\w ]*?(as [(sw].*)", r"\1 \2"),
    (rf"(alter table (?:if exists )?{NAME} rename) ({_PART} to {_PART})", r"\1 COLUMN \2"),
    (r"alter materialized view (.*)", r"ALTER VIEW \1"),
    (rf"(alter (?:table|view)(?: if exists)? (?:{_PART}\.)*({_PART})) set schema ({_PART})", r"\1 RENAME TO \3.\2"),
    (rf"alter table ({NAME}) append from ({NAME})(?: \w+)*", r"INSERT INTO \1 BY NAME SELECT * FROM \2"),
    (r"rename (?:table )?(.*)", _renames),
    (
        rf"exec(?:ute)? (?:sys\.)?sp_rename N?'({NAME})', ?N?'({NAME})'(?:, ?N?'object')?",
        r"ALTER TABLE \1 RENAME TO \2",
    ),
    (r"replace (table .*)", r"CREATE OR REPLACE \1"),
    (r"replace (?:into )?(.*)", r"INSERT OR REPLACE INTO \1"),
    (rf"load data (?:local )?infile ('[^']*') (?:replace |ignore )?into table ({NAME}).*", r"COPY \2 FROM \1"),
    (r"unload ?\( ?'(.*)' ?\) ?to ('[^']*').*", _unload),
    (r"unload ?(\(.*\)) ?to ('[^']*').*", r"COPY \1 TO \2"),
    (rf"(copy {NAME}(?: ?\([^)]*\))? (?:from|to) (?:'[^']*'|stdin|stdout)) .*", r"\1"),
    (r"""set (?:local |session )?search_path ?(?:=|to) ?'?(\w+|"[^"]+")'?""", r"USE SCHEMA \1"),
]
_COMPILED = [(re.compile(pattern, re.IGNORECASE | re.DOTALL), rewrite) for pattern, rewrite in _RULES]
_BRANCH = re.compile(r"(?:(?:else)?if\b(.*?) then|else) (.*)", re.IGNORECASE | re.DOTALL)
_COMPOUND = re.compile(r"(?<=[ ,])([\w.@\[\]]++) ?([-+*/])=")
_OVERRIDING = re.compile(r" overriding (?:system|user) value\b", re.IGNORECASE)
_QUERY = re.compile(r"(?:select|with|insert|update(?! statistics)|merge)\b|\(", re.IGNORECASE)


def rewritten(statement: str, dialect: Dialect) -> list[str]:
    """The statements to parse in place of one. There are none if it has no bearing on lineage."""
    if dialect == "bigquery" and (branch := _BRANCH.fullmatch(statement)):  # Every branch counts as run.
        return [*([f"SELECT {branch[1]}"] if branch[1] else []), *_rewritten(branch[2], dialect)]
    return _rewritten(statement, dialect)


def _rewritten(statement: str, dialect: Dialect) -> list[str]:
    if _QUERY.match(statement):
        if dialect == "tsql":
            return [_COMPOUND.sub(r"\1 = \1 \2", statement)]
        return [_OVERRIDING.sub("", statement) if statement[:6].lower() == "insert" else statement]
    for pattern, rewrite in _COMPILED:
        if _NO_LINEAGE.match(statement):
            return []
        if match := pattern.fullmatch(statement):
            if not isinstance(rewrite, str):
                return rewrite(match)
            statement = match.expand(rewrite)
    is_setting = statement[:4].lower() == "set " and "select" not in statement.lower() and "@" not in statement
    return [] if is_setting and dialect != "bigquery" else [statement]
