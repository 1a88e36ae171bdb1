import json
import tracemalloc

import pytest

from lineway.base.errors import LinewayError
from lineway.integrations.catalog.cells import Defaults
from lineway.integrations.catalog.importing import read_tables
from lineway.integrations.catalog.tables import Column, Table

ORDERS = Table("wh.shop.public.orders", [Column("no", "int"), Column("größe", "decimal(10,2)")])
DUMP = """\
table_catalog,table_schema,table_name,column_name,ordinal_position,data_type
shop,public,orders,größe,10,"decimal(10,2)"
shop,pg_catalog,pg_class,oid,1,oid
shop,public,orders,no,2,int
"""
COLUMNS = [{"name": "no", "type": "int"}, {"name": "größe", "type": "decimal(10,2)"}]
PARENTS = {"DATABASE": "shop", "SCHEMA": "public", "TABLE": "orders"}
ROWS = [PARENTS | {"COLUMN": column["name"], "TYPE": column["type"]} for column in COLUMNS]
FORMS = {
    "dump.csv": DUMP,
    "excel.csv": "sep=;\r\nTables\r\n;;\r\nDatabase;Schema;Table Name;Column Name;Data Type;Owner\r\n"
    "shop;public;orders;no;int;ops\r\n;;;;;\r\nshop;public;orders;größe;decimal(10,2)\r\n",
    "psql.txt": " table_name         | column_name | data_type\n----+----+----\n shop.public.orders | no | int\n"
    " shop.public.orders | größe | decimal(10,2)\n(2 rows)\n",
    "mysql.txt": "+---+---+\n| fqn | column | type | comment |\n+---+---+\n"
    "| wh.shop.public.orders | no | int | NULL |\n"
    "| wh.shop.public.orders | größe | decimal(10,2) | NULL |\n+---+---+\n2 rows in set (0.01 sec)\n",
    "per-table.tsv": "fqn\tcolumns\nwh.shop.public.orders\tno:int, größe decimal(10,2)\nfqn\tcolumns\n",
    "route.json": json.dumps({"tables": [{"fqn": ORDERS.fqn, "columns": COLUMNS}]}),
    "rows.json": json.dumps(ROWS, indent=1),
    "commented.json": "// exported on Monday\n" + json.dumps(ROWS),
    "rows.jsonl": "\n".join(map(json.dumps, ROWS)),
    "unnamed": json.dumps([{"name": "shop.public.orders", "type": "VIEW", "columns": COLUMNS}]),
    "piped yaml": "database: shop\nschema: public\ntables:\n- name: orders\n"
    "  columns: {no: int, größe: 'decimal(10,2)'}",
    "parents last.json": json.dumps({"tables": [{"name": "orders", "columns": COLUMNS}], **PARENTS}),
    "parents last.yaml": "---\ntables: [{name: orders, columns: [no: int]}]\nschema: public\ndatabase: shop\n"
    "---\ntables: [{name: shop.public.orders, columns: [größe: 'decimal(10,2)']}]\n---\n",
    "anchors.yaml": "base: &base {table: x, column: no, type: int}\nrows:\n"
    "- &first {<<: *base, table: shop.public.orders}\n- *first\n"
    "- {<<: *first, column: größe, type: 'decimal(10,2)'}\n- *first\n",
    "pasted.yaml": "-\xa0table:\xa0shop.public.orders\n\xa0\xa0columns: no int; größe decimal(10,2)\n",
    "list.yml": "- table: shop.public.orders\n  columns:\n  - no: int\n  - {name: größe, dataType: 'decimal(10,2)'}\n",
}


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8", **defaults):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return list(read_tables(tmp_path / name, Defaults(**{"service": "wh"} | defaults)).tables)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_table(read, name, encoding):
    assert read(name, FORMS[name], encoding) == [ORDERS]


@pytest.mark.parametrize(
    ("text", "defaults", "expected"),
    [
        ("TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME\ndef,hr,staff", {}, "wh.default.hr.staff"),
        ("database,table\nhr,staff", {}, "wh.default.hr.staff"),
        ("catalog,database,table\nmain,hr,staff", {}, "wh.main.hr.staff"),
        ("schemaname,tablename\nhr,staff", {"database": "erp"}, "wh.erp.hr.staff"),
        ("OWNER,TABLE_NAME,TABLESPACE_NAME\nHR,STAFF,USERS", {}, "wh.default.HR.STAFF"),
        ("owner,table\nops,staff", {"database": "erp", "schema": "hr"}, "wh.erp.hr.staff"),
        ("service,schema,table\nother,hr,v1.2", {}, 'other.default.hr."v1.2"'),
        ("table\n[erp].[dbo].[pay slips]", {"service": "db.internal"}, '"db.internal".erp.dbo.pay slips'),
        ("schema,table\nhr,#tmp", {}, "wh.default.hr.#tmp"),
        ("table\npay slips", {}, "wh.default.default.pay slips"),
    ],
)
def test_names(read, text, defaults, expected):
    assert read("t.csv", text, **defaults) == [Table(expected)]


@pytest.mark.parametrize("other", ["SHOP", "shop.", "\uff53hop"])
def test_names_that_look_alike_are_pointed_out(tmp_path, other):
    (tmp_path / "t.csv").write_text(f"database,schema,table\nshop,hr,staff\nshop,hr,pay\n{other},hr,staff\n")
    imported = read_tables(tmp_path / "t.csv", Defaults("wh"))
    first, _, last = (table.fqn for table in imported.tables)
    assert imported.look_alikes == [(first, last)]


def test_utf_8_is_never_taken_for_another_encoding(read):
    assert read("t.csv", "fqn,description\na.b.c.d,撮邦烈蔼") == [Table("a.b.c.d", description="撮邦烈蔼")]


def test_description_belongs_to_the_column_only_on_a_column_row(read):
    text = 'fqn,column,description,location\na.b.c.d,,"All\nof them",s3://b/d\na.b.c.d,id,The key,\n'
    assert read("t.csv", text) == [Table("a.b.c.d", [Column("id", None, "The key")], "s3://b/d", "All\nof them")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "a,b\n1,2\n", "no header row"),
        ("t.csv", "table_name,spalte,ordinal_position\nt,id,1\n", "t.csv:1: no heading names the columns"),
        ("t.csv", "fqn\n", "holds no tables"),
        ("t.csv", "table\nt\n", "t.csv:2: no service .* --service"),
        ("t.csv", "fqn\na.b.c\n", "t.csv:2: 'a.b.c' is not service.database.schema.table"),
        ("t.csv", "fqn,column\na.b.c.d,x\n,y\n", "t.csv:3: no table name"),
        ("t.csv", "service,schema,table\ns,hr,a\ns,,b\n", "t.csv:3: no schema"),
        ("t.csv", "fqn,column,type\na.b.c.d,x,decimal(1,2)\n", "t.csv:2: 4 cells under 3 headings"),
        ("t.csv", 'fqn,description\na.b.c.d,"open\na.b.c.e,x\n', "t.csv:2: a quoted value is not closed"),
        ("t.csv", "fqn,column,type\na.b.c.d,x,int\na.b.c.d,x,text\n", "t.csv:3: .* twice"),
        ("t.csv", "fqn,description\na.b.c.d,x\nExported on Monday\n", "t.csv:3: this line is not a row"),
        ("t.csv", "fqn,location\na.b.c.d,Dublin\n", "t.csv:2: the location is not a URI"),
        ("t.csv", "service,schema,table\ns,public,a\n", "t.csv:2: no database .* --database"),
        ("t.xlsx", "PK\3\4\0\0\0", "is not text"),
        ("t.json", '[{"fqn": "a.b.c.d"},\n oops]', "t.json:2: not valid JSON"),
        ("t.json", '[{"fqn": "a.b.c.d", "columns": [{"type": "int", "size": 4}]}]', "entry 1: a column has no name"),
        ("t.yaml", "tables: [a.b.c.d]\ntables: [a.b.c.e]", "'tables' is given 2 times"),
        ("t.json", '["a.b.c.d",\n]', "t.json:2: .*remove the comma"),
        ("t.json", "\n", "holds no tables"),
        ("t.yaml", "```yaml\n- a.b.c.d\n```", "t.yaml:1: .*remove the lines of ```"),
        ("t.yaml", "tables:\n\t- a.b.c.d", "t.yaml:2: .*not tabs"),
    ],
)
def test_faults_are_named(read, name, text, message):
    with pytest.raises(LinewayError, match=message):
        read(name, text, service="")


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.yaml"])
def test_a_file_is_never_held_whole(tmp_path, name):
    unused = "x" * 30_000
    if name == "t.csv":
        text = "fqn,column,unused\n" + "".join(f"a.b.c.t{n % 7},c{n},{unused}\n" for n in range(500))
    else:
        text = json.dumps([{"fqn": f"a.b.c.t{n % 7}", "column": f"c{n}", "unused": unused} for n in range(500)])
    (tmp_path / name).write_text(text)
    tracemalloc.start()
    tables = read_tables(tmp_path / name, Defaults()).tables
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(tables), tables.columns) == (7, 500)
    assert peak < len(text) / 3
