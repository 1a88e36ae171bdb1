"""The names of tables and columns in a parsed statement, by each dialect's rules."""

from sqlglot import exp

from lineway.rules.sql.dialects import SPARK, Dialect
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.results import Name

_FOLDS_TO_LOWER = {"postgres", "redshift", "trino", "athena"}
_FOLDS_TO_UPPER = {"snowflake", "oracle"}
_KEEPS_CASE = {"postgres", "bigquery", "mysql"}
_FILE_FORMATS = {"delta", "parquet", "csv", "json", "orc", "avro", "text", "binaryfile", "iceberg", "hudi"}
_FILE_ENDINGS = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zst", ".xlsx")
_SYSTEM_SCHEMAS = {
    "postgres": {"pg_catalog"},
    "redshift": {"pg_catalog"},
    "duckdb": {"pg_catalog"},
    "mysql": {"mysql", "performance_schema", "sys"},
    "tsql": {"sys"},
    "oracle": {"sys"},
}
_SYSTEM_DATABASES = {"snowflake": "snowflake", "trino": "system", "athena": "system", "databricks": "system"}
_SYSTEM_PREFIXES = {
    "postgres": ("pg_",),
    "redshift": ("pg_", "stl_", "stv_", "svl_", "svv_", "svcs_"),
    "duckdb": ("duckdb_", "sqlite_", "pg_"),
    "oracle": ("v$", "gv$", "dba_", "all_tab", "user_tab", "all_objects", "user_objects", "all_views", "user_views"),
    "tsql": ("sysobjects", "syscolumns"),
}


def spelling(identifier: exp.Expr, dialect: Dialect) -> str:
    if dialect in _FOLDS_TO_LOWER and not identifier.args.get("quoted"):
        return identifier.name.lower()
    return identifier.name


def table_name(table: exp.Expr, dialect: Dialect) -> tuple[Name, Name]:
    """A table's name as it is reported, and in a form that is equal for all spellings of it."""
    if location := _location(table, dialect):
        return Name(location=location), Name(location=location)
    this = table.this
    if isinstance(this, exp.DynamicIdentifier | exp.Literal):
        text = this if isinstance(this, exp.Literal) else this.this
        if not isinstance(text, exp.Literal) or text.name == "?":
            raise UnreadableError("A table's name is computed when the statement runs.")
        return table_name(exp.to_table(text.name, dialect=None if dialect == "generic" else dialect), dialect)
    if isinstance(this, exp.Parameter) and dialect == "tsql":
        return (Name((f"@{this.name.lower()}",)),) * 2
    identifiers = table.parts if isinstance(table, exp.Table) else []
    if not identifiers or not all(isinstance(each, exp.Identifier) and each.name for each in identifiers):
        raise UnreadableError("A table's name is a parameter or an expression.")
    parts = [spelling(each, dialect) for each in identifiers]
    if dialect in _FOLDS_TO_UPPER:
        keys = [each.name if each.args.get("quoted") else each.name.upper() for each in identifiers]
    else:
        keys = list(parts) if dialect in _KEEPS_CASE else [part.lower() for part in parts]
    if dialect == "tsql":
        if this.args.get("temporary") or this.args.get("global_"):
            return Name((f"#{parts[-1]}",)), Name((f"#{keys[-1]}",))
        if table.args.get("catalog") and not table.args.get("db"):
            parts.insert(1, "dbo")
            keys.insert(1, "dbo")
    return Name(tuple(parts)), Name(tuple(keys))


def _location(table: exp.Expr, dialect: Dialect) -> str:
    if isinstance(table, exp.Literal | exp.Directory):
        return table.name
    this = table.this
    if isinstance(this, exp.Var | exp.Literal) and (this.name.startswith("@") or "/" in this.name):
        return this.name
    if dialect in SPARK and table.text("db").lower() in {"", *_FILE_FORMATS} and "/" in table.name:
        return table.name
    if dialect == "duckdb" and ("/" in table.name or table.name.lower().endswith(_FILE_ENDINGS)):
        return table.name
    return ""


def is_system(name: Name, dialect: Dialect) -> bool:
    """Whether a name is of the engine's own catalog."""
    parts = [piece for part in name.parts for piece in part.lower().split(".")]
    if len(parts) == 1:
        if parts[0] == "dual":
            return dialect in ("oracle", "mysql", "snowflake", "generic")
        return parts[0].startswith(_SYSTEM_PREFIXES.get(dialect, ()))
    return bool(parts) and (
        "information_schema" in parts[:-1]
        or parts[-2] in _SYSTEM_SCHEMAS.get(dialect, ())
        or (len(parts) == 3 and parts[0] == _SYSTEM_DATABASES.get(dialect))
        or (dialect == "bigquery" and parts[-1] in ("__tables__", "__tables_summary__"))
    )


def output_name(node: exp.Expr, dialect: Dialect) -> str | None:
    """The name that the text gives a result column, if it gives one."""
    if isinstance(node, exp.Alias):
        return spelling(node.args["alias"], dialect)
    casts_keep_names = dialect in ("postgres", "redshift") or dialect in SPARK
    while isinstance(node, exp.Paren) or (casts_keep_names and isinstance(node, exp.Cast | exp.Collate)):
        node = node.this
    last = node.this if isinstance(node, exp.Column) else node.expression if isinstance(node, exp.Dot) else None
    return spelling(last, dialect) if isinstance(last, exp.Identifier) else None


def implied_name(node: exp.Expr, text: str) -> str | None:
    """The name that Postgres gives a result column that has none: mostly that of its outermost function."""
    wrappers = exp.Paren | exp.Cast | exp.Window | exp.Filter | exp.WithinGroup | exp.Bracket | exp.Subquery
    while isinstance(node, wrappers):
        node = node.this
    if isinstance(node, exp.Select) and node.expressions:
        return output_name(node.expressions[0], "postgres") or implied_name(node.expressions[0], text)
    if isinstance(node, exp.Case):
        default = node.args.get("default")
        return (default and (output_name(default, "postgres") or implied_name(default, text))) or "case"
    if isinstance(node, exp.Func) and not isinstance(node, exp.Binary):
        # sqlglot gives synonyms one class, so the function's name is read from the text.
        written = text[node.meta["start"] : node.meta["end"] + 1] if "start" in node.meta else node.sql_name()
        return written.strip('"').lower()
    return output_name(node, "postgres")
