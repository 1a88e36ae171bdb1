"""Fills a Lineway with something for every screen to show, and lists an address of each."""

from datetime import UTC, datetime, timedelta

from tests.support.events import column, dataset, event, mapped, schema
from tests.support.poison import too_wide
from tests.support.running import eventually

LONG = "quarterly_consolidated_revenue_by_region_and_product_line_with_currency_adjustments_final_v2"


def every_screen(demo):
    """Adds very long names and some trouble to the demo. Gives each screen's path and parameters."""
    host, owners = f"postgres://{LONG[:60]}:5432", {"owners": [{"name": f"team:{LONG}"}]}
    source = dataset(host, f"{LONG}.{LONG}.{LONG}_in", schema=schema(LONG, "spare"))
    target = dataset(host, f"{LONG}.{LONG}.{LONG}", schema=schema(LONG), ownership=owners)
    target = mapped(target, {LONG: [column(source, LONG)]})
    failure = {"errorMessage": {"message": f"No column {LONG * 3}", "programmingLanguage": "sql"}}
    runs = [
        event([source], [target], job=LONG),
        event([source], [target], "FAIL", hour=1, job=LONG, run_facets=failure),
    ]
    for hours, run in zip((2, 1), runs, strict=True):
        run["eventTime"] = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
    demo.send(*runs, too_wide())

    def named(ending):
        return demo.get("/names", ending=ending)["hits"][0]["fqn"]

    riders, copied, long, long_source = map(named, ("hire.riders", "lake.riders", f"{LONG}.{LONG}", f"{LONG}_in"))
    demo.call("PUT", "/tags", {"asset": long_source, "column": LONG, "tag": "pii"})
    demo.call("POST", "/channels", {"name": LONG, "url": f"{demo.url}/nowhere"})
    demo.call("POST", "/watches", {"channel": LONG, "asset": long_source})
    demo.call("PUT", "/restrictions", {"restrictions": [{"assets": f"{LONG}.*", "groups": ["hr"]}]})
    eventually(lambda: any(each["cause"]["asset"] == long for each in demo.get("/troubles")["troubles"]))
    nightly = named("nightly_lake")
    run = demo.get("/pipeline/runs", fqn=nightly)["runs"][0]
    plain = "/ /login /browse /pipelines /changes /diagnosis /tags /health /connect /settings /corrections"
    return [
        *((path, {}) for path in f"{plain} /tokens /people /restrictions /audit".split()),
        ("/", {"q": "r"}),
        ("/browse", {"under": long.rpartition(".")[0]}),
        ("/lineage", {"asset": riders, "column": "email"}),
        ("/lineage", {"asset": long, "source": long_source, "target": long}),
        ("/impact", {"asset": riders, "column": "email"}),
        ("/impact", {"asset": long_source}),
        ("/diagnosis", {"asset": long}),
        ("/pipelines", {"fqn": nightly}),
        ("/runs", {"namespace": run["namespace"], "runId": run["runId"]}),
        ("/runs", {"namespace": "jobs", "runId": f"{LONG}-1"}),
        ("/explain", {"source": riders, "target": copied, "namespace": host, "name": source["name"]}),
        ("/tags", {"tag": "pii"}),
        ("/tags", {"asset": long}),
        ("/watches", {"asset": long}),
        ("/unused", {"days": 3}),
        ("/unused", {"show": "columns"}),
    ]
