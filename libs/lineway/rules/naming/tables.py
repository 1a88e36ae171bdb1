"""Tells which table a name stands for, and whether the name is enough to find it."""

import re

from lineway.rules.naming.namespaces import Namespace

# BigQuery's decorators select a partition (`$20260101`) or a past state (`@1767225600000`) of a table.
_DECORATOR = re.compile(r"(?<=.)(?:\$(?:-?\d++|__NULL__|__UNPARTITIONED__)|@-?\d++(?:--?\d*+)?)\Z")
# dbt builds a model under these names and then swaps it in: see `make_intermediate_relation`, `make_backup_relation`
# and `make_temp_relation` in its global project. dbt-postgres adds the time of day to the last.
_BUILD_SUFFIX = re.compile(r"(?<=.)(__dbt_(?:tmp|backup))(?:_?\d++)?(?:_vw)?\Z", re.IGNORECASE)
# OpenMetadata files a platform's tables under the database `default`, where producers send one of these.
_IMPLICIT_DATABASES = {"awsathena": ("awsdatacatalog",), "databricks": ("hive_metastore", "spark_catalog")}
REST_SCHEMES = ("http", "https")
# Here the first part is the service, the connection's database or the warehouse, and catalogs often leave it out.
_OPTIONAL_DATABASE = ("oracle", "mysql", *REST_SCHEMES)
DEFAULT = "default"


def stable_name(scheme: str, table: str) -> str:
    """Removes what is new on every run from the last part of a name."""
    if scheme == "bigquery":
        table = _DECORATOR.sub("", table)
    return _BUILD_SUFFIX.sub(r"\1", table)


def final_name(scheme: str, table: str) -> str:
    """Gives the last part of the name of the table that this one is a slice or a build of."""
    return _BUILD_SUFFIX.sub("", stable_name(scheme, table))


def is_discarded_build(name: str, lifecycle: str) -> bool:
    """dbt sets the old table aside and drops its builds. Neither says anything of the model that they fold into."""
    suffix = _BUILD_SUFFIX.search(name)
    return suffix is not None and (lifecycle == "DROP" or (lifecycle == "RENAME" and "backup" in suffix[1].lower()))


def may_be_default(namespace: Namespace, database: str) -> bool:
    """Tells whether a catalog entry or an alias may call this database `default`."""
    return namespace.scheme in _OPTIONAL_DATABASE or database.lower() in _IMPLICIT_DATABASES.get(namespace.scheme, ())
