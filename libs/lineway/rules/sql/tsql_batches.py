"""T-SQL needs no semicolons, but sqlglot does. This finds where the statements of a batch start."""

from lineway.rules.sql.tokens import token_pattern

_STARTS = {
    *("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "TRUNCATE", "DECLARE", "SET", "USE"),
    *("EXEC", "EXECUTE", "PRINT", "IF", "WHILE", "BEGIN", "END", "ELSE", "COMMIT", "ROLLBACK", "GRANT"),
}
_CONTINUES_AFTER = {"UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "THEN", "FOR", "ON", "OR", "GRANT", ","}
_CHANGES = {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"}
_AWAITS = {
    "WITH": _CHANGES,
    "INSERT": {"SELECT", "EXEC", "EXECUTE"},
    "UPDATE": {"SET"},
    "ALTER": {"ALTER", "DROP", "SET"},
}


def statements_of_batch(batch: str) -> list[str]:
    """Every branch of an IF or WHILE counts as run, and its condition becomes a query."""
    starts: list[int] = []
    depth, last = 0, ""
    awaited: set[str] = set()
    for match in token_pattern("tsql").finditer(batch):
        word = match[match.lastgroup or 0].upper()
        if word in ("(", "CASE"):
            depth += 1
        elif depth:
            depth -= word in (")", "END")
        elif word in awaited or (word in _STARTS and last in _CONTINUES_AFTER):
            awaited = _AWAITS.get(word, set())
        elif word == "VALUES":
            awaited = set()
        elif not starts or (word in _STARTS and not (word == "IF" and last in ("TABLE", "VIEW", "INDEX", "COLUMN"))):
            starts.append(match.start())
            awaited = _AWAITS.get(word, set())
        last = word
    statements = []
    for start, end in zip(starts, [*starts[1:], len(batch)], strict=False):
        statement = batch[start:end].strip()
        first, _, rest = statement.partition(" ")
        if first.upper() in ("IF", "WHILE"):
            statements.append(f"SELECT 0 WHERE {rest}")
        elif statement.upper() not in ("ELSE", "BEGIN CATCH", "END CATCH"):
            statements.append(statement)
    return statements
