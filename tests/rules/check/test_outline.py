import pytest

from lineway.rules.check.drafts import drafts_of
from lineway.rules.check.outline import outline
from lineway.rules.check.results import Outlining


def effects(sql, dialect="postgres", path="change.sql"):
    found = outline(sql, dialect, Outlining(path))
    lines = ["problem"] * len(found.problems)
    for name, draft in drafts_of(((path, each) for each in found.operations), str).items():
        lines += [f"{name} defined"] * bool(draft.definition)
        for each in [draft.gone] if draft.gone else draft.altered():
            lines.append(" ".join(filter(None, (name, each.kind, each.column, each.to))))
    return "; ".join(lines)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("BEGIN; ALTER TABLE s.t ADD COLUMN n numeric(8, 2) DEFAULT 0; COMMIT", "s.t added n"),
        ("alter table t add n int; update t set n = a; alter table t alter n set not null", "t added n"),
        ("create index i on t (a); drop index j; grant select on t to x; comment on table t is 'a; b'", ""),
        ("alter table t add constraint c check (a in (1, 2)); select setval('s', 1)", ""),
        ('ALTER TABLE IF EXISTS ONLY "T" DROP COLUMN IF EXISTS "Fax No" CASCADE', "T dropped Fax No"),
        ("alter table t alter a set not null, drop constraint c, drop b", "t dropped b"),
        ("alter table t drop key_id, drop column index_no", "t dropped key_id; t dropped index_no"),
        ("alter table t rename a to b", "t renamed a b"),
        ("alter table t alter column a type numeric(8, 2) using a::numeric", "t retyped a numeric(8, 2)"),
        ("alter table t rename a to b; alter table t alter b type text", "t renamed a b; t retyped a text"),
        ("alter table t add n int; alter table t drop a; alter table t rename n to a", "t recomputed a"),
        ("alter table t rename a to b; alter table t rename b to a", "t recomputed a"),
        ("set search_path to s; alter table t drop a", "s.t dropped a"),
        ("drop view if exists v, w cascade", "v dropped; w dropped"),
        ("alter table s.t rename to u", "s.t renamed s.u; s.u rows"),
        ("alter table s.t set schema old", "s.t renamed old.t; old.t rows"),
        ("update t set a = 1 where b = 2", "t recomputed a"),
        ("delete from t where a = 1; truncate u; insert into w values (1)", "t rows; u rows; w rows"),
        ("with d as (delete from t returning a) select * from d", "t rows"),
        ("drop view v; create view v as select a from t", "v defined"),
        ("create table n as select a from t; drop table v; alter table n rename to v", "n renamed v; v defined"),
        ("create temp table x as select a from t; alter table x drop a; drop table x", ""),
        ("select a from t", "change defined"),
        ("-- +goose Up\nalter table t add n int;\n-- +goose Down\nalter table t drop a", "t added n"),
        ("select a from {{ ref('t') }}", "problem"),
        ("alter table t add n json default '{{}}'", "t added n"),
        ("drop schema s cascade", "problem"),
        ("alter type mood rename value 'a' to 'b'", "problem"),
        ("create or replace function f() returns int as $$ 1 $$ language sql", "problem"),
        ("do $$ begin drop table t; end $$", "problem"),
        ("select rebuild('t'); select 1", "problem"),
        ("set work_mem = '1GB'; select a from t", "problem"),
        ("select setval('s', max(a)) from t; commit", ""),
        (" \n", "problem"),
        ("alter table t inherit u", "problem"),
        ("alter tabel t drop a; alter table t drop b", "problem; t dropped b"),
    ],
)
def test_what_a_migration_does(sql, expected):
    assert effects(sql) == expected


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("mysql", "alter table `t` change `a` b int not null, algorithm=inplace", "t retyped a int; t renamed a b"),
        (
            "mysql",
            "alter table t modify a varchar(9); rename table u to w",
            "t retyped a varchar(9); u renamed w; w rows",
        ),
        ("tsql", "alter table [t] drop column [a], b", "t dropped a; t dropped b"),
        ("tsql", "alter table t alter column a bigint", "t retyped a bigint"),
        ("oracle", "alter table t drop (a, b)", "t dropped a; t dropped b"),
        ("spark", "alter table s.t add columns (a int, b string)", "s.t added a; s.t added b"),
        ("spark", "alter table s.t drop column device.os", "s.t dropped device.os"),
        ("hive", "alter table s.t drop if exists partition (d = 1)", "s.t rows"),
        ("snowflake", "alter table t swap with u", "t rows; u rows"),
        ("bigquery", "alter table `p.d.t` alter column a set data type numeric", "p.d.t retyped a numeric"),
    ],
)
def test_other_dialects(dialect, sql, expected):
    assert sorted(effects(sql, dialect).split("; ")) == sorted(expected.split("; "))


def test_a_lone_query_needs_a_whole_name_for_its_table():
    assert outline("select a from t", "postgres", Outlining("m.sql", "two words")).problems
    assert not outline("select a from t", "postgres", Outlining("m.sql", 's."two words"')).problems


def test_a_file_that_undoes_a_migration_is_passed_over():
    assert effects("drop table t", path="0002_t.down.sql") == ""
