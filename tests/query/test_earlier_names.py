from tests.support.events import at, dataset, event

PRIMARY, REPLICA = "postgres://primary:5432", "postgres://replica:5432"


def test_a_name_from_before_a_mapping_leads_to_todays_asset_until_that_is_split(api):
    api.send(
        event([dataset(PRIMARY, "shop.public.orders")], ["totals"], job="total"),
        event([dataset(REPLICA, "shop.public.orders")], ["report"], job="report"),
    )
    primary, replica, shop, store = (f"{each}.shop.public.orders" for each in (PRIMARY, REPLICA, "shop", "store"))
    for service in ("shop", "store"):
        api.lineway.configure(namespaceToServiceMapping={PRIMARY: service, REPLICA: service})

    for old in (primary, replica, shop.upper()):
        assert api.get("/asset", fqn=old)["fqn"] == store
        assert api.get("/impact", asset=old) == api.get("/impact", asset=store)
    assert len(api.get("/changes", asset=replica, **{"from": at(-1)})["changes"]) == 2
    report = api.get("/names", ending="report")["hits"][0]["fqn"]
    assert api.get("/why", source=primary, target=report) == api.get("/why", source=store, target=report)

    api.lineway.configure(namespaceToServiceMapping={})
    assert api.get("/asset", fqn=replica)["fqn"] == replica
    assert api.refusal("/impact", asset=store) == (
        404,
        f"No asset is named {store!r}; it has become {primary!r}, {replica!r}",
    )
