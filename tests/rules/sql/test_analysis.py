import pytest

from lineway.rules.sql.analysis import analyse, tables_named
from lineway.rules.sql.results import Name, Read, Schema
from tests.support.sql import TARGET, analysed, described


def name(text):
    return Name(tuple(text.split(".")))


@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        ("select x as k from a", [("x", "IDENTITY", False, "")]),
        ("select * from (select x / 100.0 as k from a) s", [("x", "TRANSFORMATION", False, "x / ?")]),
        ("select round(s) as k from (select sum(x) s from a) s", [("x", "AGGREGATION", False, "ROUND(s)")]),
        ("select md5(x || 'salt') as k from a", [("x", "TRANSFORMATION", True, "MD5(x || ?)")]),
        ("select md5(x) || x as k from a", [("x", "TRANSFORMATION", False, "MD5(x) || x")]),
        ("select count(x) as k from a", [("x", "AGGREGATION", True, "COUNT(x)")]),
        ("select rank() over (order by x) k from a", [("x", "WINDOW", False, "RANK() OVER (ORDER BY x)")]),
        ("select 1 k from a where x = 'b' and y", [("x", "FILTER", False, "x = ?"), ("y", "FILTER", False, "y")]),
        ("select 1 k from a join t on x > 2 order by y", [("x", "JOIN", False, "x > ?"), ("y", "SORT", False, "")]),
        ("select 1 k from (select x from a) s", [("x", None, False, "")]),
    ],
)
def test_subtype_masking_and_expression(sql, edges):
    (write,) = analysed(sql).writes
    assert [(each.source_column, each.subtype, each.masking, each.expression) for each in write.edges] == edges


@pytest.mark.parametrize(
    ("sql", "complete"),
    [
        ("select * from a", True),
        ("select m from part", True),
        ("select * from part", False),
        ("create table k (m int)", True),
        ("create table if not exists k as select x from a", False),
        ("truncate t; insert into t (p) values (1)", False),
        ("insert into t select x, y from a", False),
    ],
)
def test_columns_are_complete_only_when_the_script_makes_the_table_and_knows_them_all(sql, complete):
    assert analysed(sql).writes[0].complete == complete


def test_a_result_column_with_no_name_goes_by_position():
    schemas = {TARGET: Schema(("Total", "Y"), complete=True)}
    assert (
        described(analyse("select sum(x), y from a", "mysql", schemas.get, TARGET)) == "replace out <a> Total=a.x Y=a.y"
    )


def test_a_script_that_writes_nothing_lists_what_it_reads():
    sql = "select x from a where y; select k from u, z; select * from part; create temp table s as select v from b"
    analysis = analysed(sql, target=None)
    assert analysis.writes == ()
    assert analysis.reads == (
        Read(name("a"), ("x", "y")),
        Read(name("b"), ("v",)),
        Read(name("part"), ("id", "m"), complete=False),
        Read(name("u"), possible=("k",)),
        Read(name("z"), possible=("k",)),
    )


def test_the_statements_of_an_incremental_dbt_model():
    analysis = analysed(
        [
            '/* {"app": "dbt"} */ create temporary table "t__dbt_tmp0915" as (select x as p, y as q from m.a);',
            'delete from "m"."t" where (p) in (select (p) from "t__dbt_tmp0915")',
            'insert into "m"."t" ("p", "q") (select "p", "q" from "t__dbt_tmp0915")',
        ]
    )
    assert described(analysis) == "update m.t <m.a> p=m.a.x q=m.a.y | ~m.a.x ~m.t.p"
    assert analysis.temporary == (name("t__dbt_tmp"),)


def test_a_column_is_not_taken_for_masked_because_an_alias_of_its_name_is():
    (write,) = analysed("select md5(email) as email, email as raw from u", "snowflake").writes
    assert [(each.target_column, each.masking) for each in write.edges] == [("email", True), ("raw", False)]


@pytest.mark.parametrize(
    ("functions", "masking"),
    [
        ("sha256 hashtext xxhash64 hash_email mask mask_phone crypt pgp_sym_encrypt hmac_sha1", True),
        ("geohash st_geo_hash hashtags to_hash_map unhash crypto_price masked_to_plain from_encrypted geisha", False),
    ],
)
def test_a_function_masks_only_if_its_name_says_so(functions, masking):
    for function in functions.split():
        (write,) = analysed(f"select {function}(x) as k from a").writes
        assert [edge.masking for edge in write.edges] == [masking], function


def test_the_location_of_a_table():
    (write,) = analysed("create table d.k (m int) using delta location 's3://lake/k'", "spark").writes
    assert (write.location, write.columns, write.sources) == ("s3://lake/k", ("m",), ())


def test_tables_named_are_only_the_real_ones():
    named = tables_named(
        "create temp table s as with c as (select * from m.a) select * from c, unnest(c.x), pg_class;"
        "create table n as select * from s, b; alter table n rename to k; alter table m.u rename to z; drop table t",
        "postgres",
    )
    assert (named.reads, named.writes) == ((name("b"), name("m.a")), (name("k"),))
    assert (named.renames, named.drops) == (((name("m.u"), name("m.z")),), (name("t"),))


def test_a_one_part_name_in_spark_may_be_a_temporary_view():
    named = tables_named("insert into d.t select * from v join d.a", "spark")
    assert (named.reads, named.maybe_temporary) == ((name("d.a"),), (name("v"),))
