import pytest

from lineway.rules.check.comparison import compare
from lineway.rules.check.results import Comparing, Source
from lineway.rules.sql.results import Name, Schema

KNOWN = {"t": Schema(("a", "b", "k"), True), "u": Schema(("k", "c"), True), "open": Schema(("a",), False)}
SOURCES = tuple(Source(Name((name,)), True, schema, schema) for name, schema in KNOWN.items())
CTE = "with s as (select {} from t) select {} from s"
SELF_JOIN = "select {} from t x join t y on x.k = y.b"


def changes(old, new, dialect="postgres", sources=SOURCES, columns=()):
    found = compare([new, old], dialect, Comparing("v", Schema(columns, bool(columns)), sources))
    assert found.compared and not found.problems
    return "; ".join(" ".join(filter(None, (each.kind, each.column, each.to))) for each in found.changes)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("select a, b from t", "SELECT\n  a, -- why\n  B FROM T;", ""),
        ("select a, b, k from t", "select b, a, k from t", "moved a; moved b"),
        ("select * from t", "select x.a, x.b, x.k from t as x", ""),
        ("select a from t where b <> 'x'", " SELECT t.a FROM public.t WHERE (t.b <> 'x'::text);", ""),
        ("select a, c from t join u using (k)", "select t.a, u.c from t inner join u using (k)", ""),
        ("create table v__dbt_tmp as (select a from t)", "create or replace view v as select a from t", ""),
        ("select a from t", "select a, b + 1 as n from t", "added n"),
        ("select a, sum(b) s from t group by 1", "select max(k) m, a, sum(b) s from t group by 2", "added m"),
        ("select a from t union all select c from u", "select k, a from t union all select k, c from u", "added k"),
        (CTE.format("a", "*"), CTE.format("a, b", "*"), "added b"),
        ("select a, b from t", "select a from t", "dropped b"),
        ("select * from t", "select a, k from t", "dropped b"),
        ("select a, b from t", "select a, b as n from t", "renamed b n"),
        ("select a from t", 'select a as "A" from t', "renamed a A"),
        ("select a, sum(b) s from t group by 1", "select a n, sum(b) s from t group by 1", "renamed a n"),
        (CTE.format("lower(a) as x, b", "*"), CTE.format("lower(a) as y, b", "*"), "renamed x y"),
        ("create view v (x) as select a from t", "create view v (y) as select a from t", "renamed x y"),
        ("select a as x from t", "select b as y from t", "dropped x; added y"),
        ("select a, b from t", "select a::text, b from t", "retyped a"),
        ("select a::numeric(8, 2) from t", "select a::numeric(8, 0) from t", "retyped a"),
        ("select a * 2 as x, b from t", "select a * 3 as x, b from t", "recomputed x"),
        ("select a || 'x' as x from t", "select a || 'X' as x from t", "recomputed x"),
        ("select a - b as x from t", "select b - a as x from t", "recomputed x"),
        ("select (a + b) * k as x from t", "select a + b * k as x from t", "recomputed x"),
        ("select 1 as x, count(*) n from t", "select 2 as x, count(*) n from t", "recomputed x"),
        (CTE.format("a + 1 as x, b", "x * 2 as y, b"), CTE.format("a + 2 as x, b", "x * 2 as y, b"), "recomputed y"),
        (CTE.format("a + 1 as x, b", "b"), CTE.format("a + 2 as x, b", "b"), ""),
        (CTE.format("a x, b y", "x - y d"), CTE.format("b x, a y", "x - y d"), "recomputed d"),
        (CTE.format("*", "a - b d"), CTE.format("b a, a b", "a - b d"), "recomputed d"),
        (SELF_JOIN.format("x.a"), SELF_JOIN.format("y.a"), "recomputed a"),
        (SELF_JOIN.format("x.*"), SELF_JOIN.format("y.*"), "recomputed a; recomputed b; recomputed k"),
        ("select (select max(c) from u) m, a from t", "select (select min(c) from u) m, a from t", "recomputed m"),
        ("select a from t union all select c from u", "select a from t union all select k from u", "recomputed a"),
        ("select a from t where b > 1", "select a from t where b > 2", "rows"),
        ("select a from t where b in (1, 2)", "select a from t where b in (1, 2, 3)", "rows"),
        ("select a from t join u using (k)", "select a from t left join u using (k)", "rows"),
        ("select k from t", "select k from u", "rows"),
        ("select a from t group by a", "select a from t group by a, b", "rows"),
        ("select a from t limit 5", "select a from t limit 6", "rows"),
        (
            "select a, b from t order by 1, 2 limit 1",
            "select b, a from t order by 1, 2 limit 1",
            "moved a; moved b; rows",
        ),
        ("select a from t union all select c from u", "select a from t union select c from u", "rows"),
        ("select distinct a from t", "select distinct a, b from t", "added b; rows"),
        ("select a from t", "select a, unnest(b) n from t", "added n; rows"),
        ("select a from t", "select a, generate_series(1, 2) n from t", "added n; rows"),
        ("select a from t", "select a, jsonb_array_elements(b) n from t", "added n; rows"),
        ("select 1 x from t", "select 1 x, count(*) n from t", "added n; rows"),
        ("select * from (values (1), (1)) x (a)", "select * from (values (1)) x (a)", "rows"),
        (CTE.format("a, b + 1 x", "a") + " where x > 0", CTE.format("a, b + 2 x", "a") + " where x > 0", "rows"),
        ("select * from open", "select *, 1 as n from open", "added n"),
        ("select * from open", "select a from open", "unknown"),
    ],
)
def test_what_a_new_query_changes(old, new, expected):
    assert changes(old, new) == expected


def test_a_star_that_leaves_out_an_unlisted_column_drops_it():
    assert changes("select * from open", "select * except (z) from open", "bigquery") == "dropped z"


def test_a_field_of_a_recomputed_struct_is_recomputed():
    old, new = (CTE.format(f"struct(a + {n} as f) as r", "r.f") for n in (1, 2))
    assert changes(old, new, "bigquery") == "recomputed f"


def test_a_consumer_that_follows_a_rename_stays_as_it_was():
    sources = (Source(Name(("t",)), True, KNOWN["t"], Schema(("z", "b", "k"), True), (("a", "z"),)),)
    old = "select a, md5(a) h from t where a > 0"
    assert changes(old, "select z as a, md5(z) h from t where z > 0", sources=sources) == ""
    assert changes(old, "select z, md5(z) h from t where z > 0", sources=sources) == "renamed a z"
    assert changes(old, "select b as a, md5(z) h from t where z > 0", sources=sources) == "recomputed a"


def test_a_table_of_the_same_name_elsewhere_is_another_source():
    sources = (Source(Name(("other", "t")), False, KNOWN["t"], KNOWN["t"]),)
    assert changes("select a from t", "select a from other.t", sources=sources) == "rows"
