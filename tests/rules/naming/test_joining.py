"""Each fix is applied to the settings, and the tables are then named again."""

import pytest

from lineway.rules.naming.addresses import address_of
from lineway.rules.naming.entries import apply_changes, undoing
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.joining import changes_to_join
from lineway.rules.naming.settings import NamingRules, checked_settings

A, B, C = (f"postgres://{host}:5432" for host in "abc")
TABLE = "shop.public.orders"


def names(rules, datasets):
    return [Namer(rules).identify(address_of(namespace, name, "")).fqn for namespace, name in datasets]


@pytest.mark.parametrize("second_name", [TABLE, "orders"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("mapping", "aliases", "catalog"),
    [
        ({}, {}, {}),
        ({A: "crm"}, {}, {}),
        ({A: "crm", B: "dw"}, {}, {}),
        ({A: "crm", B: A}, {}, {}),
        ({A: "crm", B: "CRM"}, {}, {}),
        ({A: "crm", "postgres://b*": "CRM"}, {}, {}),
        ({A: "crm"}, {}, {B: ["CRM"]}),
        ({A: C, B: "postgres://d:5432"}, {}, {}),
        ({A: "crm", B: "old"}, {"old": "dw"}, {}),
        ({A: "crm", B: "old"}, {"old": "CRM"}, {}),
        ({B: "old"}, {"old": C}, {}),
    ],
)
def test_the_changes_join_the_tables_and_can_be_undone(mapping, aliases, catalog, order, second_name):
    settings = checked_settings({"namespaceToServiceMapping": mapping, "tableAliases": aliases})
    rules, datasets = NamingRules(settings=settings, catalog_services=catalog), [(A, TABLE), (B, second_name)][::order]
    assert len(set(names(rules, datasets))) == 2
    changed, made = apply_changes(settings, changes_to_join(rules, names(rules, datasets)))
    assert len(set(names(rules.model_copy(update={"settings": changed}), datasets))) == 1
    assert apply_changes(changed, undoing(made))[0] == settings


def test_tables_that_differ_only_in_the_case_of_their_names_get_no_fix():
    assert changes_to_join(NamingRules(), ["bq.p.d.Orders", "bq.p.d.orders"]) == []
