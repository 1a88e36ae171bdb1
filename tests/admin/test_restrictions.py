"""Which assets, pipelines and runs a restriction marks, whenever they come and however they are renamed."""

import pytest
from pydantic import ValidationError

from lineway.admin.restrictions import Restrictions, list_restrictions, save_restrictions
from lineway.rules.lineage.evidence import Failure, encode
from lineway.store.database import connect
from tests.support.events import WAREHOUSE, dataset, event, fqn, symlink


async def restrict(graph, *patterns):
    wanted = Restrictions(restrictions=[{"assets": pattern, "groups": ["hr"]} for pattern in patterns])
    async with graph.pool.acquire() as connection:
        await save_restrictions(connection, wanted, "test")


async def unmarked(graph, kind="asset"):
    await graph.drain()
    name = "fqn" if kind == "asset" else "name"
    rows = await graph.connection.fetch(
        f"SELECT {name} FROM visible_{kind} WHERE id NOT IN (SELECT {kind} FROM restricted_{kind}) ORDER BY 1"
    )
    return [row[name] for row in rows]


@pytest.mark.parametrize("order", ["rsc", "rcs", "src", "scr", "crs", "csr"])
@pytest.mark.parametrize(
    "settings",
    [
        {"namespaceToServiceMapping": {WAREHOUSE: "main"}},
        {"tableAliases": {fqn("pay"): "main.dw.open.money"}},
        {"tableAliases": {f"{WAREHOUSE}.dw": "main.other"}},
    ],
)
async def test_a_restriction_follows_its_asset_in_any_order(graph, settings, order):
    steps = {
        "r": lambda: restrict(graph, fqn("p*")),
        "s": lambda: graph.send(event(["orders"], ["pay"])),
        "c": lambda: graph.configure(**settings),
    }
    for step in order:
        await steps[step]()
        await graph.drain()
    assert [name.rpartition(".")[2] for name in await unmarked(graph)] == ["orders"]


async def test_a_mark_outlasts_new_names_merges_and_other_restrictions_but_not_its_own(graph):
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "old"})
    await graph.send(event(["orders"], ["pay"]), event([dataset("postgres://copy:5432", "dw.public.pay")], job="read"))
    await graph.drain()
    await restrict(graph, 'OLD.dw."public".pay')

    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "new", "postgres://copy:5432": "new"})
    await restrict(graph, "other.*", 'OLD.dw."public".pay')
    assert await unmarked(graph) == ["new.dw.public.orders"]
    assert [each.matched for each in (await list_restrictions(graph.connection)).restrictions] == [1, 0]

    await restrict(graph)
    assert await unmarked(graph) == ["new.dw.public.orders", "new.dw.public.pay"]


async def test_a_table_is_hidden_by_its_location_and_only_the_star_is_a_wildcard(graph):
    await restrict(graph, "s3://vault/*", fqn("a_c"), fqn("%"))
    located = dataset("s3://vault", "pay", symlinks=symlink(WAREHOUSE, "dw.public.pay"))
    await graph.send(event(["abc", "a_c"], [located]))
    assert await unmarked(graph) == [fqn("abc")]


@pytest.mark.parametrize("table_first", [True, False])
async def test_a_pipeline_is_marked_if_its_name_holds_a_hidden_one_as_whole_words(graph, table_first):
    await restrict(graph, fqn("net_pay"), fqn("löhne"))
    names = ["load_net_pay", "NET-PAY.check", "lade_löhne", "net_payments", "pay"]
    batches = [[event(["net_pay", "löhne"], job="read")], [event(["orders"], job=name) for name in names]]
    for batch in batches if table_first else batches[::-1]:
        await graph.send(*batch)
        await graph.drain()
    assert await unmarked(graph, "pipeline") == ["net_payments", "pay", "read"]


async def test_a_name_that_an_open_table_has_too_is_secret_only_with_its_schema(graph):
    await restrict(graph, "*.hr.*")
    await graph.send(event(["users", dataset(WAREHOUSE, "dw.hr.users")], job="users"), event(["a"], job="hr_users"))
    assert await unmarked(graph, "pipeline") == ["users"]


async def test_a_pipeline_that_commits_while_its_name_becomes_hidden_is_marked(graph, graph_url):
    await graph.send(event(["pay"]))
    await graph.drain()
    async with connect(graph_url) as binder, binder.transaction():
        await binder.execute("INSERT INTO pipeline VALUES (1, 1, 'jobs', 'load_pay', 'jobs-load_pay')")
        await restrict(graph, fqn("pay"))
        await binder.execute("SELECT finish_piece(NULL, false)")
    assert await graph.connection.fetchval("SELECT array_agg(pipeline) FROM restricted_pipeline") == [1]


async def test_a_run_is_restricted_until_the_binder_has_seen_what_it_uses(graph):
    restricted = "SELECT run_is_restricted(key, variant, pipeline, ARRAY(SELECT id FROM restriction)) FROM run"
    await restrict(graph, fqn("pay"))
    await graph.send(event(["orders"]))
    assert await graph.connection.fetchval(restricted)
    await graph.drain()
    assert not await graph.connection.fetchval(restricted)


async def test_a_name_is_found_at_the_start_of_a_stored_text_of_any_length(graph):
    await restrict(graph, fqn("pay"))
    await graph.send(event(["pay"]))
    await graph.drain()
    bodies = [encode(Failure("pay " + "x" * length, None)) for length in (*range(600), 0x6161 - 4, 0x16161 - 4)]
    missed = "SELECT count(*) FROM unnest($1::bytea[]) body WHERE restrictions_named(words_of(body)) = '{}'"
    assert await graph.connection.fetchval(missed, bodies) == 0


def test_a_pattern_may_be_listed_only_once():
    with pytest.raises(ValidationError, match="listed twice"):
        Restrictions(restrictions=[{"assets": "a.*", "groups": ["x"]}, {"assets": " a.* ", "groups": ["y"]}])
