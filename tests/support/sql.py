"""A short notation for the lineage of SQL.

A write is `MODE TABLE <SOURCES> COLUMN=... | WHOLE TABLE`. In a list, `a.x` is a DIRECT edge, `~a.x` an INDIRECT one,
`?a.x` a column that may have an effect, `?a.*` any column of `a`, and `??` anything at all. A constant is `const`.
"""

from lineway.rules.sql.analysis import analyse
from lineway.rules.sql.results import Name, Schema

SCHEMAS = {
    "a": Schema(("id", "x", "y"), complete=True),
    "b": Schema(("id", "v", "w"), complete=True),
    "t": Schema(("p", "q"), complete=True),
    "part": Schema(("id", "m"), complete=False),
    "ev": Schema(("id", "dev", "dev.os", "dev.kind", "items", "items.sku", "items.n", "tags", "doc"), complete=True),
}
TARGET = Name(("out",))


def schema_of(name):
    return SCHEMAS.get(name.parts[-1].lower()) if name.parts else None


def analysed(sql, dialect="postgres", target=TARGET):
    return analyse(sql, dialect, schema_of, target)


def described(analysis):
    problems = [f"problem {problem.statement}" for problem in analysis.problems]
    return "; ".join([*sorted(map(_write, analysis.writes)), *problems])


def _write(write):
    words = [write.mode, *([] if write.kind == "table" else [write.kind]), str(write.table)]
    words += [f"<{' '.join(map(str, write.sources))}>"] if write.sources else []
    words += [f"{name}={','.join(_sources(write, name))}" if name else "_" for name in write.columns]
    whole = _sources(write, None)
    return " ".join(words + (["|", *whole] if whole else []))


def _sources(write, column):
    edges = [edge for edge in write.edges if edge.target_column == column]
    found = {f"{'' if edge.direct else '~'}{edge.source}.{edge.source_column}" for edge in edges}
    for untraced in write.untraced:
        if untraced.column == column:
            found |= {f"?{each.source}.{each.column or '*'}" for each in untraced.candidates}
            found |= {"??"} if untraced.unbounded else set()
    return ["const"] if column in write.constants else sorted(found)
