"""A Lineway beside a stand-in OpenMetadata."""

from tests.cli.commands import run
from tests.support.events import WAREHOUSE


def name(table):
    """In OpenMetadata, of the test events' `table(...)`."""
    return f"warehouse.dw.public.{table}"


def add_warehouse(catalog, *tables, columns=("id", "total", "note")):
    catalog.add_service("warehouse", "Postgres", hostPort=WAREHOUSE.split("//")[1], username="reader", database="dw")
    for table in tables:
        catalog.add_table(name(table), *columns)


def column_pairs(details):
    """As `source>target`, by the last part of each name."""
    return sorted(
        f"{source.rpartition('.')[2]}>{entry['toColumn'].rpartition('.')[2]}"
        for entry in details.get("columnsLineage", ())
        for source in entry["fromColumns"]
    )


class Beside:
    def __init__(self, lineway, catalog):
        self.lineway, self.catalog = lineway, catalog
        self.env = lineway.env | {
            "LINEWAY_DATABASE_URL": lineway.config.dsn,
            "LINEWAY_OPENMETADATA_URL": catalog.url,
            "LINEWAY_OPENMETADATA_TOKEN": catalog.token,
        }

    def import_catalog(self, *options, status=0):
        output = run(self, "catalog", "import", "--openmetadata", self.catalog.url, *options, status=status)
        self.lineway.settle()
        return output

    def publish(self, *options, status=0):
        return run(self, "publish", "--once", *options, status=status)

    def edge(self, source, target):
        return self.catalog.lineage().get((name(source), name(target)))

    def problems(self):
        return [(each["reason"], each["message"]) for each in self.lineway.get("/publishing")["problems"]]


def trusting(catalog):
    return {"outside_jwks_url": f"{catalog.url}/api/v1/system/config/jwks", "outside_subjects": "spark-bot, dbt-bot"}
