"""Holds the habits of openlineage-dbt, whose source is in `openlineage/common/provider/dbt/`."""

import re
from typing import NamedTuple

from lineway.rules.openlineage.events import Name
from lineway.rules.openlineage.facets import Facet, Facets, Shape, Tag, read

STATEMENT_JOB = "SQL"  # With structured logs, each statement of a node is a child run with this job type.
_TAG_SOURCES = ("DBT", "DBT_META")
_STEP = re.compile(r"\.sql\.(\d{1,9})\Z")


class _Config(Shape):
    materialized: str | None = None


class _Model(Facet):
    config: _Config | None = None


class _Node(Facet, rename=None):
    original_file_path: str | None = None


class _Owner(Shape):
    name: str | None = None
    email: str | None = None


class _Exposure(Shape, rename=None):
    name: Name | None = None
    unique_id: Name | None = None
    type: str | None = None
    url: str | None = None
    description: str | None = None
    owner: str | _Owner | None = None


class _Exposures(Facet):
    exposures: list[_Exposure | None] | None = None


class Exposure(NamedTuple):
    """Describes a dashboard, a notebook or another consumer of a table."""

    parts: list[str]  # These are its project, if the event gives that, and its name.
    type: str | None
    url: str | None
    description: str | None
    owner: str | None


def materialization(dataset_facets: Facets) -> str | None:
    model = read(dataset_facets, "dbt_model", _Model)
    return model.config.materialized if model and model.config else None


def is_no_table(dataset_facets: Facets) -> bool:
    """structured_logs.py gives every test the table of its failures as an output, whether or not dbt stores one.

    An ephemeral model is a CTE in the SQL of each model that uses it, which is where its sources are read from.
    """
    return materialization(dataset_facets) in ("test", "ephemeral")


def source_file(job_facets: Facets) -> str | None:
    node = read(job_facets, "dbt_node", _Node)
    return node.original_file_path if node else None


def exposures(dataset_facets: Facets) -> list[Exposure]:
    """`_exposures_facets` in processor.py lists them on a model's output, or on the input for a source.

    Version 1.54 leaves out an exposure's owner and description, which are read here as dbt's manifest spells them.
    """
    facet = read(dataset_facets, "dbt_exposures", _Exposures, salvage=True)
    found = []
    for each in (facet.exposures or ()) if facet and not facet.deleted else ():
        if each and (name := each.unique_id or each.name):
            parts = name.removeprefix("exposure.").split(".", 1) if each.unique_id else [name]
            owner = (each.owner.name or each.owner.email) if isinstance(each.owner, _Owner) else each.owner
            found.append(Exposure(parts, each.type, each.url, each.description, owner))
    return found


def is_node_tag(tag: Tag) -> bool:
    """`_build_tags_run_facet` in processor.py puts a model's `tags` and `meta` on each of its runs."""
    return tag.source in _TAG_SOURCES


def step_number(job_name: str, statement: str) -> int | None:
    """Gives the place of a normalised statement among its node's, from 1, or None if it is of no use.

    structured_logs.py names the job `NODE.sql.N`. dbt logs only the start of a seed's INSERT, followed by three dots.
    """
    match = _STEP.search(job_name)
    if not match or statement.upper() in ("", "BEGIN", "COMMIT") or statement.endswith("..."):
        return None
    return int(match[1]) + 1
