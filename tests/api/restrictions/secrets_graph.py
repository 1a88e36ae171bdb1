"""A graph with a hidden middle. All that an outsider must not see holds MARKER, and nothing else does.

orders -> (salaries) -> (exported files) -> totals -> report, and riders -> totals.
"""

from tests.support.events import (
    SPARK_ACTION,
    SPARK_APPLICATION,
    WAREHOUSE,
    at,
    column,
    dataset,
    event,
    mapped,
    schema,
    symlink,
    table,
    under,
)

MARKER = "zebra"
SALARIES = f"{WAREHOUSE}.dw.hr.zebra_salaries"
FILES = "s3://vault/zebra_exports"
RESTRICTIONS = [
    {"assets": f"{WAREHOUSE}.dw.hr.*", "groups": ["hr"]},
    {"assets": "s3://vault/*", "groups": ["hr", "audit"]},
    {"assets": "zebrapeople.*", "groups": ["hr"]},
    {"assets": "postgres://zebracopy:*", "groups": ["hr"]},
]
SETTINGS = {
    "namespaceToServiceMapping": {"mysql://zebrahost:3306": "zebrapeople"},
    "tableAliases": {f"{WAREHOUSE}.dw.hr.zebra_old": f"{WAREHOUSE}.dw.public.zebra_moved"},
    "pathRules": ["s3://vault/zebra_daily/*"],
}


def hr(name, **facets):
    return dataset(WAREHOUSE, f"dw.hr.{name}", **facets)


def described(*columns):
    return {
        "schema": schema(*columns),
        "documentation": {"description": "Zebra pay"},
        "ownership": {"owners": [{"name": "zebra-team"}]},
        "tags": {"tags": [{"key": "zebra", "value": "zebra"}]},
    }


def sql(text):
    return {"sql": {"query": text}}


def failure(message):
    return {"errorMessage": {"message": message, "programmingLanguage": "python", "stackTrace": message}}


def events():
    orders, riders = table("orders", schema=schema("id", "amount")), table("riders", schema=schema("id", "city"))
    salaries = hr("zebra_salaries", **described("id", "zebra_pay"))
    reshaped = hr("zebra_salaries", **described("id", "zebra_pay", "zebra_bonus"))
    files = dataset("s3://vault", "zebra_exports", **described("zebra_pay"))
    located = dataset("s3://lake", "zebra_location", symlinks=symlink(WAREHOUSE, "dw.hr.zebra_reviews"))
    checked = {"dataQualityAssertions": {"assertions": [{"assertion": "zebra", "success": False, "column": "zebra"}]}}
    totals = table("totals", schema=schema("city", "total"))
    totals = mapped(totals, {"city": [column(riders, "city")], "total": [column(files, "zebra_pay")]})
    totals["outputFacets"] = {"outputStatistics": {"rowCount": 4242}}
    noted = {
        "tags": {"tags": [{"key": "zebra"}]},
        "test": {"tests": [{"name": "zebra", "status": "fail"}]},
        "externalQuery": {"externalQueryId": "zebra", "source": "zebra"},
    }
    job = {"documentation": {"description": "Zebra"}, "ownership": {"owners": [{"name": "zebra-team"}]}}
    paid = mapped(salaries, {"zebra_pay": [column(orders, "amount")]})
    action = "payroll.execute_insert_into_hadoop_fs_relation_command.hr_zebra_salaries"
    waited_for = {"upstream": [{"job": {"namespace": "jobs", "name": "load_zebra_salaries"}}]}
    return [
        event([], [], "START", job="payroll", run="application", job_facets=SPARK_APPLICATION),
        event(
            [orders],
            [paid],
            job=action,
            run="action",
            run_facets=under("payroll", "application") | noted,
            job_facets=SPARK_ACTION | job | sql("INSERT INTO hr.zebra_salaries SELECT amount FROM orders"),
        ),
        event([], [], "FAIL", job="payroll", run="application", hour=1, run_facets=failure("No column zebra_pay")),
        # These writes replace each other, so that edges are superseded, come back, and are derived for past reads.
        event([riders], [reshaped], job="load_zebra_salaries", run="own-1", hour=2, job_facets=job),
        event([orders], [paid], job="load_zebra_salaries", run="own-2", hour=4),
        event([riders], [reshaped], job="load_zebra_salaries", run="own-3", hour=6),
        event([salaries | {"inputFacets": checked}], [files, located], job="export", run="export", hour=7),
        event(
            [files, riders],
            [totals],
            job="sum",
            run="sum",
            hour=8,
            run_facets=noted,
            job_facets=job | sql("INSERT INTO totals SELECT city || zebra_pay AS city, zebra_pay FROM riders, files"),
        ),
        event([files], [], "FAIL", job="sum", run="sum-failed", hour=9, run_facets=failure("Bad value in zebra_pay")),
        event(
            ["totals"],
            [mapped(table("report", schema=schema("total")), {"total": [column(totals, "total")]})],
            job="report",
            run="report",
            hour=10,
            run_facets={"jobDependencies": waited_for},
            job_facets=sql("INSERT INTO report SELECT total FROM totals"),
        ),
        event(["riders"], ["cities"], "FAIL", job="cities", run="cities", hour=11, run_facets=failure("Out of memory")),
        event(["riders"], [], "FAIL", job="peek", run="peek", hour=12, run_facets=failure("ZEBRA_SALARIES is locked")),
        event([], [], job="step", run="step", hour=13, run_facets=under("zebra_salaries_dag", "mentioned")),
        event([hr("zebra_old")], [dataset("mysql://zebrahost:3306", "zebradb.zebra_staff")], job="sync", run="sync"),
        event([dataset("s3://vault", "zebra_daily/a")], [], job="scan", run="scan"),
        # Lineway reads this SQL itself, and stores an expression on the edge between the two visible tables.
        event(
            [riders, salaries],
            ["ranks"],
            job="rank",
            run="rank",
            job_facets=sql(
                "INSERT INTO dw.public.ranks (score) SELECT r.id + s.zebra_pay "
                "FROM dw.public.riders r, dw.hr.zebra_salaries s"
            ),
        ),
        event(
            [riders, salaries], ["broken"], job="broken", run="broken", job_facets=sql("SELECT zebra_pay FROM ((riders")
        ),
        {"eventTime": at(14), "producer": "https://example.com/tests", "dataset": hr("zebra_unused")},
    ]
