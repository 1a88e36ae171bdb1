"""A restriction that names a service goes on hiding new tables once that service has another name."""

import pytest

from lineway.rules.naming.service_renames import patterns_after_renames, renamed_services
from lineway.rules.naming.settings import LineageSettings, NamingRules
from tests.api.restrictions.conftest import member
from tests.support.events import WAREHOUSE, dataset, event


def rules(**namespaces):
    mapping = {f"pg://{host}": service for host, service in namespaces.items()}
    return NamingRules(settings=LineageSettings(namespace_to_service_mapping=mapping))


@pytest.mark.parametrize(
    ("pattern", "after", "added"),
    [
        ('"Old".dw.hr.*', rules(a="new", b="other"), ["new.dw.hr.*"]),
        ("ol*.hr.*", rules(a="new", b="other"), ["new*.hr.*"]),
        ("old.*", rules(a="other", b="other"), ["pg://a*.*"]),
        ("old.*", rules(b="other"), ["pg://a*.*"]),
        ("*.hr.*", rules(a="new", b="other"), []),
        ("older.*", rules(a="new", b="other"), []),
        ("old.*", rules(a="old", b="new", c="old"), []),
    ],
)
def test_a_pattern_is_rewritten_only_for_the_namespaces_that_move(pattern, after, added):
    assert list(patterns_after_renames(pattern, renamed_services(rules(a="old", b="other"), after))) == added


def test_new_tables_are_hidden_after_each_kind_of_rename(lineway):
    def write(name):
        lineway.send(event([], [dataset(WAREHOUSE, f"dw.{schema}.{name}") for schema in ("hr", "sales")], job=name))

    lineway.call("PUT", "/catalog/services", {"services": [{"name": "listed", "namespaces": [WAREHOUSE]}]})
    lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": "listed.dw.hr.*", "groups": ["hr"]}]})
    services = [{"name": "listed", "namespaces": []}, {"name": "relisted", "namespaces": [WAREHOUSE]}]
    lineway.call("PUT", "/catalog/services", {"services": services})
    write("first")
    lineway.configure(namespaceToServiceMapping={WAREHOUSE: "mapped"})
    write("second")
    outsider, insider = member(lineway, "sales"), member(lineway, "hr")
    with outsider.http, insider.http:
        assert {each["fqn"] for each in outsider.export("asset")} == {"mapped.dw.sales.first", "mapped.dw.sales.second"}
        assert len(insider.export("asset")) == 4
