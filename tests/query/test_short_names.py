from lineway.client import Lineway
from tests.support.events import WAREHOUSE, dataset, event

SHORT = {
    (WAREHOUSE, "dw.public.refunds"): "refunds",
    (WAREHOUSE, "dw.public.orders"): "dw.public.orders",
    (WAREHOUSE, "old.public.ORDERS_2"): "ORDERS_2",
    (WAREHOUSE, "old.public.orders"): "old.public.orders",
    (WAREHOUSE, "dw.staging.orders"): "staging.orders",
    (WAREHOUSE, "dw.public.clicks"): "public.clicks",
    (WAREHOUSE, "dw.public.t"): "public.t",
    (WAREHOUSE, "dw.public.-rf_all"): "public.-rf_all",
    ("s3://lake", "raw/clicks"): "raw/clicks",
    ("s3://lake", "raw/t"): "raw/t",
    ("s3://lake", "raw/100%_views.csv"): "100%_views.csv",
    ("kafka://bus:9092", "shop.payments"): "shop.payments",
    ("kafka://bus:9092", "public.twin"): 'kafka://bus:9092."public.twin"',
    (WAREHOUSE, "dw.public.twin"): "dw.public.twin",
    ("s3://one", "same/place"): "s3://one/same/place",
    ("s3://two", "same/place"): "s3://two/same/place",
}


def test_a_short_name_is_the_shortest_that_finds_one_thing(lineway):
    elsewhere = event(job="load", hour=1)
    elsewhere["job"]["namespace"] = "other"
    lineway.send(event([dataset(*each) for each in SHORT], job="refunds"), event(job="nightly"), event(), elsewhere)
    client = Lineway(lineway.url, lineway.token)
    assets = {client.explain(*spelling).asset: short for spelling, short in SHORT.items()}
    pipelines = [each.fqn for each in client.pipelines().pipelines]

    found = client.short_names([*assets, "unknown"], [*pipelines, "unknown"])

    assert {fqn: each.name for fqn, each in found.assets.items()} == assets
    assert sorted(found.pipelines.values()) == ["jobs/load", "jobs/refunds", "nightly", "other/load"]
    assert found.assets["s3://lake/raw/clicks"].service == "s3://lake"
    for fqn, short in (assets | found.pipelines).items():
        assert client.find(short).fqn == fqn
