"""Recognises the headings of catalog exports."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NOT_A_LETTER = re.compile(r"[^a-z]")


class Row(NamedTuple):
    """A table, or one column of a table. What the source leaves out is empty."""

    fqn: str
    service: str
    database: str
    schema: str
    table: str
    location: str
    table_description: str
    columns: str
    column: str
    type: str
    position: str
    description: str  # This describes the column if the row has one, else the table.


# For each field of a Row, the most telling heading comes first.
_HEADINGS = {
    "fqn": "fqn tablefqn fullyqualifiedname",
    "service": "service servicename databaseservice",
    "database": "tablecatalog database databasename db dbname catalog catalogname tablecat project projectid",
    "schema": "tableschema schema schemaname tabschema tableschem tableowner datasetid",
    "table": "tablename table tabname tblname tableid relname fullname",
    "location": "location storagelocation storagepath path uri",
    "table_description": "tabledescription tablecomment",
    "columns": "columns columnnames fields",
    "column": "columnname column colname fieldname field attname",
    "type": "columntype fulldatatype datatypedisplay datatype typename coltype fieldtype type",
    "position": "ordinalposition columnid colno attnum position ordinal",
    "description": "columndescription columncomment description comment comments remarks",
}
# Oracle calls a schema its owner, and BigQuery a dataset; elsewhere those words mean other things.
_ORACLE_HEADINGS = {"datalength", "columnid", "tablespacename"}


def find_fields(headings: Sequence[object]) -> dict[str, int]:
    """Return the position of each Row field that has a heading, ignoring case, spaces and punctuation."""
    words = [_NOT_A_LETTER.sub("", str(heading).lower()) for heading in headings]
    found = {}
    for field, synonyms in _HEADINGS.items():
        if word := next((word for word in synonyms.split() if word in words), None):
            found[field] = words.index(word)
    if "schema" not in found and "owner" in words and _ORACLE_HEADINGS.intersection(words):
        found["schema"] = words.index("owner")
    if "schema" not in found and "dataset" in words:
        found["schema"] = words.index("dataset")
    # A table's id is its name in BigQuery, and a number where there is a name beside it.
    if "name" in words and "table" in found and words[found["table"]] == "tableid" and "type" not in found:
        del found["table"]
    if "name" in words and not {"fqn", "table"} & found.keys():
        found["table"] = words.index("name")
    elif "name" in words and "type" in found and not {"column", "columns", "fqn"} & found.keys():
        found["column"] = words.index("name")
    # In Hive and Spark a database is what SQL calls a schema, and it may sit in a catalog.
    catalogs = [words.index(word) for word in ("catalog", "catalogname") if word in words]
    if "schema" not in found and catalogs and found["database"] != catalogs[0]:
        found["schema"], found["database"] = found["database"], catalogs[0]
    return found
