"""Some platforms define several host names for one server. Addresses keep their own, and naming folds them."""

import re
from functools import lru_cache

# Airflow's RedshiftSQLHook shortens an endpoint to CLUSTER.REGION, whereas dbt and JDBC send it whole.
_REDSHIFT_ENDPOINT = re.compile(
    r"(?:redshift|postgres)://([\w-]++)\.\w++\.([\w-]++)\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?(:\d++)"
)
_SNOWFLAKE = re.compile(r"snowflake://([\w.-]+?)(?:\.privatelink)?(?:\.snowflakecomputing\.com)?(?::443)?")
_AWS_REGION = re.compile(r"[a-z]{2}(?>-[a-z]++)++-\d")
_DATABRICKS = re.compile(r"(databricks://[^:/]++):443")
# A bare locator is in Oregon, which is us-west-2. OpenLineage's `fix_account_name` spells that region us-west-1.
_OREGON: tuple[list[str], ...] = ([], ["us-west-2"], ["us-west-2", "aws"])


@lru_cache(maxsize=4096)
def usual_spelling(namespace: str) -> str:
    """Takes a normalised namespace, and gives the spelling that OpenLineage's naming conventions prescribe."""
    if endpoint := _REDSHIFT_ENDPOINT.fullmatch(namespace):
        return endpoint.expand(r"redshift://\1.\2\3")
    if snowflake := _SNOWFLAKE.fullmatch(namespace):
        return f"snowflake://{_snowflake_account(snowflake[1])}"
    return workspace[1] if (workspace := _DATABRICKS.fullmatch(namespace)) else namespace


def known_to_differ(one: str, other: str) -> bool:
    """Two AWS accounts may each have a cluster of one name in one region. Only their endpoints tell them apart."""
    ours, theirs = _REDSHIFT_ENDPOINT.fullmatch(one), _REDSHIFT_ENDPOINT.fullmatch(other)
    return bool(ours and theirs) and one.partition("://")[2] != other.partition("://")[2]


def _snowflake_account(host: str) -> str:
    account, *place = host.split(".")
    if "-" in account:  # ORGANISATION-ACCOUNT is unique in all regions.
        return account
    if place in _OREGON:
        return f"{account}.us-west-1.aws"
    return f"{host}.aws" if len(place) == 1 and _AWS_REGION.fullmatch(place[0]) else host
