"""SQL with its lineage, in the notation and with the schemas of `tests.support.sql`. The lineage is model-labelled."""

_QUERIES = """
[postgres]
select x, y + 1 as z, 'k' as k, count(*) as n from a where id > 3 group by 1, 2
    replace out <a> x=a.x z=a.y k=const n= | ~a.id ~a.x ~a.y
select 1 as one from a, b
    replace out <a b> one=const
with c as (select * from a) select x from c
    replace out <a> x=a.x
with c as (select x, y from a), unused as (select v from b) select x from c
    replace out <a b> x=a.x | ~a.y ~b.v
with a as (select x as y from a) select y from a
    replace out <a> y=a.x
select * from a join b using (id)
    replace out <a b> id=a.id x=a.x y=a.y v=b.v w=b.w | ~a.id ~b.id
select id from a natural right join b
    replace out <a b> id=b.id | ~a.id ~b.id
select j.id from (a full join b using (id)) j
    replace out <a b> id=a.id,b.id | ~a.id ~b.id
select case when x > 0 then y end as c, sum(x) filter (where id = 2) over w as s from a window w as (order by y)
    replace out <a> c=a.y,~a.x s=a.x,~a.id,~a.y
select (select max(v) from b where b.id = a.id) as m, exists (select * from b where w = y) as e from a
    replace out <a b> m=b.v,~a.id,~b.id e=~a.y,~b.w
select x from a union all select v from b except select p from t
    replace out <a b t> x=a.x,b.v | ~a.x ~b.v ~t.p
with recursive r(m, n) as (select x, y from a union all select n, m from r where m < 9) select m from r
    replace out <a> m=a.x,a.y | ~a.x ~a.y
select distinct on (2) x, y as x2 from a order by x2, id
    replace out <a> x=a.x x2=a.y | ~a.id ~a.y
select y as x from a order by x
    replace out <a> x=a.y | ~a.y
select e, n from ev, unnest(tags) with ordinality u(e, n)
    replace out <ev> e=ev.tags n=~ev.tags | ~ev.tags
select key, value, id from ev, lateral jsonb_each(doc) j
    replace out <ev> key=ev.doc value=ev.doc id=ev.id | ~ev.doc
select row_to_json(t) as j, doc ->> 'k' as k, (dev).os from t, ev
    replace out <ev t> j=t.p,t.q k=ev.doc os=ev.dev.os
select count from (select count(x) from a) s
    replace out <a> count=a.x
select x from a where y = %(day)s and id > %s and x <> $1 and y < :z
    replace out <a> x=a.x | ~a.id ~a.x ~a.y
select relname, current_user as u from pg_catalog.pg_class, information_schema.tables
    replace out relname= u=const
select r from my_report(3) f(r)
    replace out r=?? | ??
select "X", Y from Public."Mixed"
    replace out <public.Mixed> X=public.Mixed.X y=public.Mixed.y
select user as k, "user" as l from u
    replace out <u> k=const l=u.user
select x, y from a order by id is distinct from x, 2
    replace out <a> x=a.x y=a.y | ~a.id ~a.x ~a.y
select gone from a
    replace out <a> gone=a.gone
select * from part
    replace out <part> id=part.id m=part.m | ?part.*
select x, m, n from a join part using (id)
    replace out <a part> x=a.x m=part.m n=part.n | ~a.id ~part.id
select u.k, total from u join z on u.k = z.k
    replace out <u z> k=u.k total=?u.total,?z.total | ~u.k ~z.k
select k from (select * from u union all select * from z) s
    replace out <u z> k=?z.*,u.k | ?u.*
select k from (select distinct * from u) s
    replace out <u> k=u.k | ?u.*
select k from u s(k)
    replace out <u> k=?u.*
select x from a where id in (select id from u)
    replace out <a u> x=a.x | ?a.id ?u.id ~a.id
[mysql]
select `x` 'first', if(id, y, "none") as z from db.a # why
    replace out <db.a> first=db.a.x z=db.a.y,~db.a.id
select group_concat(x order by y separator ',') as g from a group by id with rollup having g <> ''
    replace out <a> g=a.x,~a.y | ~a.id ~a.x ~a.y
[snowflake]
select * exclude (id) replace (x + y as x) rename (y as z) from a
    replace out <a> x=a.x,a.y z=a.y | ~a.id
select x + 1 as k, k * 2 as l from a where l > 0 qualify row_number() over (partition by id order by y) = 1
    replace out <a> k=a.x l=a.x | ~a.id ~a.x ~a.y
select f.value:sku::string as sku, id from ev, lateral flatten(input => doc:lines) f
    replace out <ev> sku=ev.doc id=ev.id | ~ev.doc
select identifier('x') as c, $3 as d from identifier('db.s.a') // why
    replace out <db.s.a> c=db.s.a.x d=db.s.a.y
select * from a pivot (sum(x) for y in ('jan', 'feb')) p (id, jan, feb)
    replace out <a> id=a.id jan=a.x,~a.y feb=a.x,~a.y | ~a.id
select * from a unpivot (amount for month in (x, y))
    replace out <a> id=a.id month= amount=a.x,a.y | ~a.x ~a.y
select c from t match_recognize (partition by p measures count(*) as c pattern (k) define k as q > 1)
    replace out <t> | ?t.p ?t.q
select x, sum(y) as s from a group by all
    replace out <a> x=a.x s=a.y | ~a.x
[bigquery]
select id, dev.os, e.dev.kind as k from `my-project.d.ev` e
    replace out <my-project.d.ev> id=my-project.d.ev.id os=my-project.d.ev.dev.os k=my-project.d.ev.dev.kind
select device.category as c from proj-12.d.u
    replace out <proj-12.d.u> c=proj-12.d.u.device.category
select i.sku, n, o from ev, unnest(items) i with offset o
    replace out <ev> sku=ev.items.sku n=ev.items.n o=~ev.items | ~ev.items
select (select sku from unnest(items) where n = 1) as s, tag from ev, ev.tags tag
    replace out <ev> s=ev.items.sku,~ev.items,~ev.items.n tag=ev.tags | ~ev.tags
select s.k from (select struct(x as k, y) as s from a)
    replace out <a> k=a.x | ~a.y
select r.* except (q) from (select array_agg(t order by q limit 1)[offset(0)] r from t)
    replace out <t> p=t.p | ~t.q
select dev.* from ev where _partitiontime > @day
    replace out <ev> os=ev.dev.os kind=ev.dev.kind
select table_name from d.INFORMATION_SCHEMA.TABLES
    replace out table_name=
[redshift]
select dateadd(day, 1, x) as d, date_part(dow, y) as w, sysdate as s from a
    replace out <a> d=a.x w=a.y s=const
select i.sku from ev e, e.items i
    replace out <ev> sku=ev.items.sku | ~ev.items
[spark]
select ${chosen} as p, x from d.a
    replace out <d.a> p=?d.a.id,?d.a.x,?d.a.y x=d.a.x
select id from d.a where ${condition}
    replace out <d.a> id=d.a.id | ?d.a.id ?d.a.x ?d.a.y
select id from d.a where x in (${list}) and y >= date_sub(${today}, 1) limit ${n}
    replace out <d.a> id=d.a.id | ~d.a.x ~d.a.y
select window.start as s, sum(y) as c from d.a group by window(x, '1 hour')
    replace out <d.a> s=d.a.x c=d.a.y | ~d.a.x
select session_window.end as e from d.a group by session_window(x, '5 minutes')
    replace out <d.a> e=d.a.x | ~d.a.x
select sum(y) over w as s from d.a window w as (partition by x, id)
    replace out <d.a> s=d.a.y,~d.a.id,~d.a.x
select id, pos, tag from d.ev lateral view outer posexplode(tags) e as pos, tag
    replace out <d.ev> id=d.ev.id pos=~d.ev.tags tag=d.ev.tags | ~d.ev.tags
select i.sku from d.ev lateral view explode(items) e as i
    replace out <d.ev> sku=d.ev.items.sku | ~d.ev.items
select transform(tags, k -> k + id) as z, named_struct('m', id, 'n', doc).n as n, dev['os'] as o from ev
    replace out <ev> z=ev.id,ev.tags n=ev.doc o=ev.dev.os
select k from delta.`/lake/events`
    replace out </lake/events> k=/lake/events.k
select x, k from a join some_view using (id)
    replace out <a> x=a.x k=?? | ?? ~a.id
select * from a left anti join b on a.id = b.id distribute by x
    replace out <a b> id=a.id x=a.x y=a.y | ~a.id ~a.x ~b.id
[databricks]
select doc:price.net as net from c.s.ev version as of 12
    replace out <c.s.ev> net=c.s.ev.doc
[hive]
select transform(p) using 'cat' as (k) from t
    replace out <t> | ?t.p ?t.q
[trino]
select k, z from ev cross join unnest(tags, doc) as u(k, z)
    replace out <ev> k=ev.tags,~ev.doc,~ev.tags z=ev.doc,~ev.doc,~ev.tags | ~ev.doc ~ev.tags
select x, y + 1 from a
    replace out <a> x=a.x _ | ?a.y ~a.y
[athena]
select "dev"."os", max_by(id, doc) as m from "ev" group by 1
    replace out <ev> os=ev.dev.os m=ev.id,~ev.doc | ~ev.dev.os
[tsql]
select top 5 [k] = x, 'l' = y, z from dbo.[a] with (nolock) cross apply (select id + 1 as z) c
    replace out <dbo.a> k=dbo.a.x l=dbo.a.y z=dbo.a.id
with r as (select id, x from a union all select b.id, r.x from b join r on r.id = b.v) select x from r
    replace out <a b> x=a.x | ~a.id ~b.id ~b.v
[oracle]
select decode(id, 1, x, y) d, s.nextval n, q'[it's]' k from a, dual where rownum < 3 and x = :1
    replace out <a> d=a.x,a.y,~a.id n=const k=const | ~a.x
select x, level l from a start with y is null connect by prior id = y
    replace out <a> x=a.x l= | ~a.id ~a.y
select v from a, b where a.id = b.id(+)
    replace out <a b> v=b.v | ~a.id ~b.id
[duckdb]
select x, y from a union all by name select v as y, w from b
    replace out <a b> x=a.x y=a.y,b.v w=b.w
select {'k': x, 'l': y}.l as l, x.lower() as m, [e + id for e in y] as n from a
    replace out <a> l=a.y m=a.x n=a.id,a.y,~a.y
select k from read_parquet('s3://lake/k.parquet')
    replace out <s3://lake/k.parquet> k=s3://lake/k.parquet.k
select columns('p.*') from t
    replace out <t> | ?t.p ?t.q
"""

_SCRIPTS = """
[postgres]
create table k as select package from u
    replace k <u> package=u.package
create table package (id int, function text)
    replace package id= function=
begin; truncate t; insert into t select x, y from a; select v from b; rollback; insert into t (p) select w from b
    append t <b> p=b.w; problem 2; problem 3
begin; insert into t (p) select x from a; savepoint s; insert into t (q) select v from b; rollback to s; commit
    append t <a> p=??,a.x | ??; problem 4
begin; insert into t (p) select x from a; commit; rollback
    append t <a> p=a.x
alter table t alter column p type text, drop column p; insert into t select x from a
    append t <a> q=a.x
set search_path = "Mart"; insert into t (p) select x from d.a
    append Mart.t <d.a> p=d.a.x
select date_trunc(y, x) as k, date_bin('1 day', x, id) as l, date_trunc('day', x) from a
    replace out <a> k=a.x,a.y l=a.id,a.x date_trunc=a.x
[trino]
select date_add(y, 1, x) as k, date_diff(y, x, id) as l from a
    replace out <a> k=a.x,a.y l=a.id,a.x,a.y
[spark]
select trunc(x, y) as k, percentile(x, array(0.1, 0.9), y) as l from d.a
    replace out <d.a> k=d.a.x,d.a.y l=d.a.x,d.a.y
insert into d.trunc (p, q) select x, y from d.a
    append d.trunc <d.a> p=d.a.x q=d.a.y
replace table d.k as select x from d.a
    replace d.k <d.a> x=d.a.x
[bigquery]
create table function f(n int64) as select x from a
    problem 1
[postgres]
insert into t select y, x from a
    append t <a> p=a.y q=a.x
insert into t (q) values (1), (2), ((select max(x) from a))
    append t <a> q=a.x
insert into t select id, x, y from a
    append t <a> p=?a.id,?a.x,?a.y q=?a.id,?a.x,?a.y | ?a.id ?a.x ?a.y ~a.id ~a.x ~a.y
insert into u select x from a
    append u <a> | ?a.x ~a.x
insert into t select * from part
    append t <part> p=?part.*,?part.id,?part.m q=?part.*,?part.id,?part.m
insert into t select id, x from a on conflict (p) do update set q = excluded.p
    update t <a> p=a.id q=a.id,a.x | ~t.p
truncate t; insert into t select id, x from a; insert into t (p) select v from b
    replace t <a b> p=a.id,b.v q=a.x
update t set (p, q) = (select v, w from b where id = p)
    update t <b> p=b.v,~b.id,~t.p q=b.w,~b.id,~t.p
update t z set q = x || q from a where a.id = z.p
    update t <a> q=a.x,t.q | ~a.id ~t.p
delete from t using a where p = x
    update t <a> | ~a.x ~t.p
merge into a using b on a.id = b.id when matched and w then delete when not matched then insert values (id, v, 0)
    update a <b> id=b.id x=b.v y=const | ~a.id ~b.id ~b.w
with moved as (delete from a where y returning id, x) insert into t select * from moved
    append t <a> p=a.id q=a.x | ~a.y; update a | ~a.y
create materialized view m (k) as select x, y from a with no data
    replace materialized view m <a> k=a.x y=a.y
create temp table s as select id, x from a where y; update s set x = v from b; insert into t select * from s
    append t <a b> p=a.id q=a.x,b.v | ~a.y
create temp table s (like t); insert into s select x, y from a; select q into k from s
    replace k <a> q=a.y | ~a.x
create table m.new as select x from a; drop table m.k; alter table m.new rename to k
    replace m.k <a> x=a.x
create view k2 as select x from a; alter table k rename to old; alter table k2 rename to k; drop view if exists old
    replace view k <a> x=a.x
create table s as select x from a; create table k as select * from s; drop table s
    replace k <a> x=a.x
create table s as select x from a; create table k as select * from s
    replace k <s> x=s.x; replace s <a> x=a.x
create temp table s as select x, y from a; alter table s drop column x; alter table s rename column y to z; table s
    replace out <a> z=a.y | ~a.x
alter table t add column r int; insert into t select * from a
    append t <a> p=a.id q=a.x r=a.y
alter table m.t rename to k; drop table u
    drop u; rename m.k <m.t> p=m.t.p q=m.t.q
alter table m.u set schema old
    rename old.u <m.u> | ?m.u.*
begin; set search_path to m; create index i on t (p); insert into t select x, y from n.a; analyze t; commit
    append m.t <n.a> p=n.a.x q=n.a.y
copy t (q) from '/in/t.csv' with (format csv); copy (select x from a) to '/out/a.csv'
    append /out/a.csv <a> x=a.x; append t </in/t.csv> q=?/in/t.csv.*
copy t from stdin
    append t p=?? q=?? | ??
insert into t (p) select x from a; selec ((; call refresh(); insert into t (q) select y from a
    append t <a> p=a.x q=a.y; problem 2; problem 3
create temp table s as select x from a; update s set ((; insert into t (p) select x from s
    append t <a> p=??,a.x | ??; problem 2
create temp table s as selec ((; insert into t (p) select k from s
    append t p=?? | ??; problem 1
alter table t rename p to z
    update t z=t.p
create temp table s on commit drop as select y from a; insert into t overriding system value select * from s
    append t <a> p=a.y
create table k (m int, n int generated always as (m + 1) stored); insert into k (m) select x from a
    replace k <a> m=a.x n=??
[mysql]
update a join b on a.id = b.id set x = v, b.w = y
    update a <b> x=b.v | ~a.id ~a.y ~b.id; update b <a> w=a.y | ~a.id ~b.id ~b.v
delete z from t z join a on x = p
    update t <a> | ~a.x ~t.p
insert into t select x, y from a on duplicate key update q = values(p) + id
    update t <a> p=a.x q=a.id,a.x,a.y
replace into t select x, y from a
    update t <a> p=a.x q=a.y
create table n like t; insert into n select x, y from a; rename table t to old, n to t; drop table old
    replace t <a> p=a.x q=a.y
create table k (id int auto_increment, primary key (id)) select x from a
    replace k <a> id= x=a.x
[snowflake]
create or replace transient table n as select x as p from a; alter table n swap with t; drop table n
    replace t <a> p=a.x
alter table t swap with a
    rename a <t> p=t.p q=t.q; rename t <a> id=a.id x=a.x y=a.y
use schema d.s; create table k clone t
    replace d.s.k <d.s.t> p=d.s.t.p q=d.s.t.q
copy into t from @stage/in/2026 file_format = (type = csv); copy into @stage/out from (select x from a)
    append @stage/out <a> x=a.x; append t <@stage/in/2026> p=?@stage/in/2026.* q=?@stage/in/2026.*
insert all when id > 1 then into t (p) values (x) else into k (m) values (y) select * from a
    append k <a> m=a.y | ~a.id ~a.x; append t <a> p=a.x | ~a.id
[bigquery]
merge t using (select x, y from a) s on false when not matched then insert row when not matched by source then delete
    update t <a> p=a.x q=a.y
declare top int64 default (select max(v) from b); create table k as select x from u where y > top
    replace k <b u> x=u.x | ~b.v ~u.y
export data options (uri = 'gs://out/*.csv', format = 'CSV') as select x from a
    append gs://out/*.csv <a> x=a.x
load data overwrite t from files (format = 'CSV', uris = ['gs://in/t.csv'])
    replace t <gs://in/t.csv> p=?gs://in/t.csv.* q=?gs://in/t.csv.*
if true then delete t where true; insert t (p) select x from a; else insert t (p) select y from a; end if
    replace t <a> p=a.x,a.y
[redshift]
unload ('select x from a where y = ''k''') to 's3://out/a' iam_role 'r'
    append s3://out/a <a> x=a.x | ~a.y
copy t from 's3://in/t' iam_role 'r' format as parquet
    append t <s3://in/t> p=?s3://in/t.* q=?s3://in/t.*
create table #s as select x from a; create view k as select * from #s with no schema binding
    replace view k <a> x=a.x
[spark]
insert overwrite table a partition (id = 3) select v, w from b
    update a <b> x=b.v y=b.w id=const
insert overwrite table t select v, w from b
    replace t <b> p=b.v q=b.w
merge into t using (select x as q, y as p, id from a) s on t.p = s.p when matched then update set *
    update t <a> q=a.x p=a.y | ~a.id ~a.y ~t.p
create temp view s using csv options (path '/in/s'); cache table c as select k from s; create table k as select k from c
    replace k </in/s> k=/in/s.k
use d; insert into t (p) select k from some_view
    append d.t p=?? | ??
insert overwrite directory '/out' select x from a
    replace /out <a> x=a.x
create table if not exists d.k (m int, n int) using delta; insert into d.k select x, y from a
    append d.k <a> m=a.x n=a.y
[databricks]
create or replace table k deep clone t
    replace k <t> p=t.p q=t.q
merge with schema evolution into t using a on p = id when not matched then insert *
    update t <a> id=a.id x=a.x y=a.y | ~a.id ~t.p
copy into t from (select k, l from 's3://in') fileformat = csv
    append t <s3://in> p=s3://in.k q=s3://in.l
[hive]
from a insert into t select x, y where id > 1 insert overwrite table k partition (d) select x, y
    append t <a> p=a.x q=a.y | ~a.id; update k <a> | ?a.x ?a.y ~a.id ~a.x ~a.y
[athena]
unload (select x from a) to 's3://out/a' with (format = 'PARQUET')
    append s3://out/a <a> x=a.x
create external table `k` (`m` int) stored as parquet location 's3://k'
    replace k m=
insert into t (p) select sku from ev cross join unnest(items)
    append t <ev> p=ev.items.sku | ~ev.items
[tsql]
select x, y into #s from a insert into t select * from #s drop table #s
    append t <a> p=a.x q=a.y
update z set q = x from t z join a on id = p
    update t <a> q=a.x | ~a.id ~t.p
if object_id('k') is not null drop table k select x into n from a exec sp_rename 'n', 'k'
    replace k <a> x=a.x
declare @top int; select @top = max(v) from b; insert t (p) values (@top)
    append t <b> p=b.v
declare @s table (k int); insert into @s select x from a; insert into t (p) select k from @s
    append t <a> p=a.x
create procedure p as begin delete from t; insert into t select x, y from a end
    problem 1
update t set q += x from a
    update t <a> q=a.x,t.q
[oracle]
merge into t using a on (p = id) when matched then update set q = x where y > 0
    update t <a> q=a.x | ~a.id ~a.y ~t.p
rename t to k
    rename k <t> p=t.p q=t.q
create materialized view m build immediate refresh fast as select x from a
    replace materialized view m <a> x=a.x
[duckdb]
insert into t by name select x as q from a
    append t <a> q=a.x
"""


def _cases(text):
    lines = iter(text.strip().splitlines())
    for line in lines:
        if line.startswith("["):
            dialect = line.strip("[]")
        else:
            yield dialect, line, next(lines).strip()


CASES = [*_cases(_QUERIES), *_cases(_SCRIPTS)]
