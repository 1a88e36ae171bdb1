"""The settings on Connect, taken from the page and run by real Spark."""

import pytest
from playwright.sync_api import expect

from lineway.integrations.spark.settings import NEWEST_LISTENER
from tests.support import spark as real_spark
from tests.web.changing import change, undo
from tests.web.screen import heading

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("built_ui")]

JOB = """
with spark:
    spark.range(1).write.csv("out")
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(120_000)
"""


def test_one_pyspark_snippet_runs_on_spark_3_and_4_and_the_page_sees_its_first_event(lineway, page, visit, tmp_path):
    for version in (real_spark.SPARK_3, real_spark.SPARK_4):
        spark, folder = real_spark.install(version), tmp_path / version
        spark.listener(NEWEST_LISTENER)
        visit(lineway, "/connect", fresh=version)
        page.get_by_role("button", name="Make a token").click()
        change(page, "Make", "able to send events", Name=f"spark {version}")
        expect(page.get_by_text("Waiting for the first event")).to_be_visible()
        folder.mkdir()
        (folder / "job.py").write_text(page.locator("pre").text_content() + JOB)
        spark.run("python", "job.py", cwd=folder)
        expect(page.get_by_text("The first event has arrived")).to_be_visible()
        assert [asset for asset in lineway.export("asset") if asset["fqn"].endswith("/out")]
    page.get_by_role("link", name="See its run").click()
    expect(heading(page)).to_contain_text("pyspark")
    undo(page)
    assert [token["name"] for token in lineway.get("/tokens") if token["revokedAt"]] == [f"spark {version}"]

    visit(lineway, "/connect", format="properties")
    expect(page.get_by_text("Choose your version of Spark")).to_be_visible()
    for choice, scala in {"Spark 4": "2.13", "Spark 3": "2.12", "Spark 3, Scala 2.13": "2.13"}.items():
        page.get_by_role("button", name=choice, exact=True).click()
        expect(page.locator("pre")).to_contain_text(f"openlineage-spark_{scala}:")
