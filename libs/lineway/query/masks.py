"""Keeps restricted assets from a caller, below every query.

On a masked connection, a temporary view stands in for each of Lineway's tables and views, so the same SQL serves every
caller. A relation that is not listed here cannot be read at all, and a new column is withheld from hidden rows.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from lineway.query.hidden import HIDDEN_JOB, HIDDEN_PIPELINE, HIDDEN_TEXT, caller_is_restricted
from lineway.query.masked_columns import SEAL
from lineway.query.sql_parts import load_composed
from lineway.rules.lineage.tracing import COLUMNS_UNKNOWN
from lineway.store.database import Connection

REFUSED_STATE = "LW403"  # Postgres raises this SQLSTATE when a masked connection reads a relation that is not listed.
_SQL = load_composed(__file__)
# Values of these types cannot hold a name.
_PLAIN_TYPE = re.compile(r"smallint|integer|bigint|boolean|date|timestamp.*|tid")


@dataclass(frozen=True)
class Without:
    """Leaves out the rows for which a condition holds."""

    hidden: str


@dataclass(frozen=True)
class Blanked:
    """Keeps every row, so that paths and counts stay whole. Where `hidden` holds, all but plain values are null."""

    hidden: str
    kept: Collection[str] = ()
    instead: Mapping[str, str] = field(default_factory=dict)  # These values take the place of null.
    own_rule: Mapping[str, str] = field(default_factory=dict)  # These expressions give a column in every row.
    once: bool = False  # The condition is worked out once for each row, and not for each column that is read.


def _names(value: str) -> str:
    """Gives the condition that a text or byte string holds the name of a hidden asset."""
    return f"EXISTS (SELECT FROM (SELECT words_of({value}) OFFSET 0) {_SQL['naming_denied']})"


def _unless(condition: str, column: str, stand_in: str = "NULL") -> str:
    return f"CASE WHEN t.{column} IS NULL THEN NULL WHEN {condition} THEN {stand_in} ELSE t.{column} END"


_TEXT, _JOB, _PIPELINE = (f"'{name}'" for name in (HIDDEN_TEXT, HIDDEN_JOB, HIDDEN_PIPELINE))
# A pipeline's label holds its namespace, so only a hidden pipeline's namespace can hold a hidden name.
_NAMESPACE = _unless(f"(t.pipeline IS NULL OR {_SQL['of_pipeline']}) AND {_names('t.namespace')}", "namespace", _TEXT)
_SEALED = {"columns": rf"'\x{SEAL.hex()}'::bytea || {_SQL['hidden_ends']} || t.columns"}
# An edge with a hidden end does not say which of its columns are untraced, so any of them may be.
_UNTRACED = {"untraced": _unless(f"t.untraced <> '' AND {_SQL['edge']}", "untraced", rf"'\x{COLUMNS_UNKNOWN.hex()}'")}
_VARIANT = Blanked(
    _SQL["variant"],
    kept=("job_type", "engine", "reports"),
    own_rule={"job_name": _unless(_SQL["job_name"], "job_name", _JOB), "namespace": _NAMESPACE},
)
_RUN = Blanked(
    _SQL["run"],
    kept=("key", "run_id", "parent", "triggered_by", "shown_state"),
    own_rule={
        "namespace": _NAMESPACE,
        "mentioned_as": _unless(_names("t.mentioned_as"), "mentioned_as", _JOB),
        "failure": _unless(f"{_SQL['run']} OR {_names('t.failure')}", "failure"),
        "notes": _unless(f"{_SQL['run']} OR EXISTS (SELECT FROM unnest(t.notes) n WHERE {_names('n')})", "notes"),
    },
)

MASKS: dict[str, Without | Blanked] = {
    "asset": Blanked(
        _SQL["asset"],
        instead={"fqn": "'(hidden ' || t.id || ')'", "kind": "'table'", "service": "''", "observed": "false"},
        own_rule={"tied": _unless(f"{_SQL['asset']} OR {_names('t.tied::text')}", "tied")},
        once=True,
    ),
    "visible_asset": Without(_SQL["asset"]),
    "searchable_asset": Without(_SQL["asset"]),
    "address": Without(_SQL["address"]),
    "binding": Without(_SQL["of_asset"]),
    "observation": Without(_SQL["observation"]),
    "catalog_history": Without(_SQL["of_address"]),
    "person_tag": Without(_SQL["tagged_address"]),
    "earlier_name": Without(_SQL["tagged_address"]),
    "refused_symlink": Without(_SQL["location"]),
    "former_name_today": Without(_SQL["former_name"]),
    "edge": Blanked(_SQL["edge"], instead=_SEALED, own_rule=_UNTRACED),
    # A read of the past would derive a contested edge again, with its columns.
    "visible_edge": Blanked(
        _SQL["edge"], instead=_SEALED, own_rule=_UNTRACED | {"contested": f"t.contested AND NOT {_SQL['edge']}"}
    ),
    "asset_use": Blanked(_SQL["of_asset"], kept=("flow",)),
    "pipeline": Without(_SQL["pipeline"]),
    "visible_pipeline": Without(_SQL["pipeline"]),
    "named_pipeline": Blanked(
        _SQL["named_pipeline"], instead={"fqn": _PIPELINE, "name": _PIPELINE, "namespace": _TEXT, "label": "''"}
    ),
    "variant": _VARIANT,
    "visible_variant": _VARIANT,
    "run": _RUN,
    "visible_run": _RUN,
    "query": Without(_names("t.text")),
    # Impact matches `names`, `words`, a wildcard and the namespace of an unnamed source, and shows none of them.
    "gap": Blanked(
        f"t.kind NOT IN ('unnamed source', 'wildcard')"
        f" AND ({_SQL['of_variant']} OR {_names('t.detail || t.names::text')})",
        kept=("kind", "names", "words"),
        instead={"detail": _TEXT},
    ),
    "correction": Blanked(_SQL["correction"], kept=("kind", "made_by"), instead={"description": _TEXT, "reason": "''"}),
    "settings": Blanked("true", own_rule={"value": _SQL["settings"]}),
    "catalog_service": Without(_SQL["service"]),
    "channel": Blanked("true", kept=("name", "kind", "groups")),
    "delivery": Blanked("true", kept=("channel", "error")),
    "dead_letter_run": Blanked("true", kept=("run",)),
    "binder_state": Blanked("true"),
    "publication": Without(_names("concat_ws(' ', t.source, t.target, t.message)")),
}
UNMASKED = {
    # These hold nothing that events said.
    *("pipeline_change", "pipeline_state"),
    *("deleted_asset", "present_asset", "loss", "publisher_state", "token", "person"),
    # Impact tests these for trouble, and shows nothing of them but a dead letter's id.
    *("dead_letter_names", "evidence_upgrade", "work"),
    # Reads reach these only through the ids and times of a masked relation.
    *("column_name", "content", "sql_reading", "sql_table", "unit"),
    *("asset_check", "asset_state", "deadline", "watch"),
    # The masks themselves read these.
    *("restricted_asset", "restricted_name", "restricted_pipeline"),
}


async def install_masks(connection: Connection) -> None:
    """Masks the connection for the rest of its life. Each transaction on it must then begin with `deny`."""
    relations = await connection.fetch(_SQL["relations"])
    schema = relations[0]["schema"]
    statements = [f"SET search_path = pg_temp, {schema}"]
    for row in relations:
        if row["name"] not in UNMASKED:
            types = dict(zip(row["columns"], row["types"], strict=True))
            statements.append(f"CREATE TEMPORARY VIEW {row['name']} AS {_view(row['name'], types)}")
    await connection.execute(";".join(statements).replace("@.", f"{schema}."))


async def deny(connection: Connection, restrictions: Collection[int]) -> None:
    """Hides what these restrictions cover until the transaction ends. With none, the connection needs no masks."""
    caller_is_restricted.set(bool(restrictions))
    if restrictions:
        await connection.execute(_SQL["deny"], restrictions)


def _view(relation: str, types: dict[str, str]) -> str:
    mask, source = MASKS.get(relation), f"@.{relation} t"
    if relation == "pipeline":  # Search reads its first pages.
        types = types | {"ctid": "tid"}
    if mask is None:
        nulls = ", ".join(f"NULL::{type_name} AS {name}" for name, type_name in types.items())
        return f"SELECT {nulls} WHERE refuse_restricted_caller()"
    if isinstance(mask, Without):
        return f"SELECT {', '.join(f't.{name}' for name in types)} FROM {source} WHERE NOT ({mask.hidden})"
    if mask.once:
        source += f", LATERAL (SELECT {mask.hidden} AS hidden OFFSET 0) mask"
    columns = (f"{_column(mask, name, type_name)} AS {name}" for name, type_name in types.items())
    return f"SELECT {', '.join(columns)} FROM {source}"


def _column(mask: Blanked, name: str, type_name: str) -> str:
    if name in mask.own_rule:
        return mask.own_rule[name]
    if name not in mask.instead and (name in mask.kept or _PLAIN_TYPE.fullmatch(type_name)):
        return f"t.{name}"
    return _unless("mask.hidden" if mask.once else mask.hidden, name, mask.instead.get(name, "NULL"))
