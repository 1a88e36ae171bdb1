"""Producers spell one column type in different ways, and that is no change."""

import re

_TYPE = re.compile(r"([\w ]*?) ?(\([\d, ]+\))?")
# Each group has Spark's name for a type first, and then the names that databases give it.
_SYNONYMS = {
    spelling: spellings[0]
    for spellings in (
        ("string", "text", "varchar", "character varying", "nvarchar", "varchar2", "char", "character", "bpchar"),
        ("integer", "int", "int4"),
        ("long", "bigint", "int8", "int64"),
        ("short", "smallint", "int2"),
        ("double", "double precision", "float8", "float64"),
        ("float", "real", "float4"),
        ("decimal", "numeric", "number"),
        ("boolean", "bool"),
        ("binary", "bytea", "bytes", "varbinary"),
        ("timestamp", "timestamptz", "datetime", "timestamp with time zone", "timestamp without time zone"),
    )
    for spelling in spellings
}


def same_type(one: str | None, other: str | None) -> bool:
    """A length or precision counts only where both give one."""
    if not one or not other or one.lower() == other.lower():
        return True
    ours, theirs = _TYPE.fullmatch(one.lower()[:100]), _TYPE.fullmatch(other.lower()[:100])
    if not ours or not theirs or _SYNONYMS.get(ours[1], ours[1]) != _SYNONYMS.get(theirs[1], theirs[1]):
        return False
    return not ours[2] or not theirs[2] or ours[2].replace(" ", "") == theirs[2].replace(" ", "")
