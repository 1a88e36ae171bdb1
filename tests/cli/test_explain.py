from tests.cli.commands import run
from tests.support.events import WAREHOUSE, dataset, event, symlink


def test_steps_lead_from_a_path_to_its_table(lineway):
    lineway.send(event(["a"], [dataset("s3a://lake", "wh/orders", symlinks=symlink("hive://hms", "sales.orders"))]))
    output = run(lineway, "explain", "s3a://lake", "wh/orders/day=2026-03-01")
    assert "1. the namespace is normalised\n     s3://lake\n" in output
    assert output.endswith("Asset: hive://hms:9083.default.sales.orders\n")
    assert "No event has named" in run(lineway, "explain", "s3://lake", "other")
    assert "either NAMESPACE and NAME" in run(lineway, "explain", "s3://lake", status=2)


def test_unresolved_datasets_come_with_a_fix_and_stay_text(lineway):
    assert "No dataset is unresolved" in run(lineway, "explain", "--unresolved")
    lineway.configure(autoCreateEntities=False)
    lineway.send(event(["[red]a\x1b[2J"], ["b"]))
    fix = f"lineway settings map {WAREHOUSE} SERVICE"
    output = run(lineway, "explain", WAREHOUSE, "dw.public.b")
    assert "Asset: none\nProblem: autoCreateEntities is off" in output
    assert f"Fix: {fix}" in output
    listing = run(lineway, "explain", "--unresolved")
    assert "dw.public.[red]a\\x1b[2J" in listing
    assert listing.count(fix) == 3
    assert "raise --limit" in run(lineway, "explain", "--unresolved", "--limit", 1)
