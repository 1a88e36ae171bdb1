"""Why a dataset is called what it is, and which datasets have no good name yet."""

import shlex
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query
from pydantic import Field

from lineway.api.database import Db
from lineway.base.errors import LinewayError
from lineway.base.models import Model, Text
from lineway.binder.neighbourhood import Neighbourhood, survey
from lineway.query.namesakes import services_alike
from lineway.query.remedies import Remedy, settings_remedy
from lineway.rules.naming.addresses import Address, address_of
from lineway.rules.naming.entries import ALIASES, EntryChange
from lineway.rules.naming.joining import ANY_SERVICE
from lineway.rules.naming.services import Service, Services
from lineway.rules.naming.settings import LineageSettings
from lineway.rules.naming.settings_edit import MAPPING
from lineway.store.database import load_queries
from lineway.store.settings import load_rules

router = APIRouter(tags=["naming"])
_SQL = load_queries(__file__)
_TIED_OFFERED = 10


class Step(Model):
    rule: str
    result: str


class Explanation(Model):
    steps: list[Step]
    asset: str | None = Field(description="Null while the dataset waits for the catalog.")
    seen: bool = Field(description="Whether any event has named this dataset.")
    problem: str | None
    fix: str | None = Field(description="A command that would remove the problem.")
    remedies: list[Remedy] = Field(description="Changes, of which any one would remove the problem.")


class UnresolvedDataset(Model):
    fqn: str
    namespace: str
    name: str
    reason: str
    fix: str
    remedies: list[Remedy]
    edges: int


class UnmappedNamespace(Model):
    namespace: str
    assets: int
    edges: int
    fix: str
    remedies: list[Remedy]
    same_tables_as: list[str] = Field(description="Services that have tables of the same names, judged by a sample.")


class Unresolved(Model):
    datasets: list[UnresolvedDataset]
    namespaces: list[UnmappedNamespace]
    truncated: bool


class _Problem(NamedTuple):
    reason: str
    fix: str
    remedies: list[Remedy]


@router.get("/explain")
async def explain(
    db: Db, namespace: Text, name: Text, job_namespace: Annotated[Text, Query(alias="jobNamespace")] = ""
) -> Explanation:
    """Each step from a dataset's namespace and name, as an event gives them, to its asset."""
    address = address_of(namespace, name, job_namespace)
    if address is None:
        raise LinewayError("The name is empty, so events that give it are read without this dataset")
    rules = await load_rules(db)
    seen = await db.fetchval(_SQL["seen"], address.id, address.namespace, address.name, not job_namespace)
    found = await survey(db, rules, [address.id], unstored=[address])
    service = Services(rules).of(address.namespace, address.scope)
    asset = found.destinations[address.id].asset
    waiting = asset.entry is None and not rules.settings.auto_create_entities
    problem = _problem(rules.settings, address.namespace, service, asset.kind, asset.fqn, waiting, list(asset.tied))
    return Explanation(
        steps=_steps(address, service, found),
        asset=None if waiting else asset.fqn,
        seen=seen,
        problem=problem.reason or None,
        fix=problem.fix or None,
        remedies=problem.remedies,
    )


@router.get("/unresolved")
async def list_unresolved(db: Db, limit: Annotated[int, Query(ge=1, le=10_000)] = 100) -> Unresolved:
    """Datasets that wait or tie, and namespaces of tables and topics with no service; those with most edges first."""
    rules = await load_rules(db)
    settings, services, datasets = rules.settings, Services(rules), []
    for row in await db.fetch(_SQL["datasets"], limit + 1):
        service = services.of(row["namespace"], row["scope"])
        problem = _problem(
            settings, row["namespace"], service, row["kind"], row["fqn"], row["waiting"], row["tied"] or []
        )
        datasets.append(UnresolvedDataset(**row, **problem._asdict()))
    known = await db.fetch(_SQL["namespaces"])
    unmapped = {row["namespace"] for row in known if services.of(row["namespace"], row["scope"]).rule == "unmapped"}
    rows = await db.fetch(_SQL["own_services"], unmapped, limit + 1)
    alike = await services_alike(db, [asset for row in rows for asset in row["sample"]])
    namespaces = []
    for row in rows:
        _, fix, remedies = _unmapped("", settings, row["namespace"])
        same_tables_as = alike.get(row["namespace"], [])
        namespaces.append(UnmappedNamespace(**row, fix=fix, remedies=remedies, same_tables_as=same_tables_as))
    truncated = max(len(datasets), len(namespaces)) > limit
    return Unresolved(datasets=datasets[:limit], namespaces=namespaces[:limit], truncated=truncated)


def _steps(address: Address, service: Service, found: Neighbourhood) -> list[Step]:
    own, asset = found.identities[address.id], found.destinations[address.id].asset
    how = "no mapping or catalog service has it, so the namespace is its own service"
    if service.rule != "unmapped":
        how = f"the service comes from the {service.rule} {service.key}"
    steps = [
        Step(rule="the namespace is normalised", result=address.namespace),
        Step(rule=f"the name is read as a {address.kind}", result=address.name or "/"),
        Step(rule=how, result=service.name),
        Step(rule="; ".join(own.rules) or "the name is put together", result=own.fqn),
    ]
    if asset.key != own.key:
        symlinks = [symlink for symlink in found.symlinks if found.identities[symlink.location].key == own.key]
        rule = "a table at the same location has the same last two parts and a better source"
        if symlinks:
            by_catalog = any(symlink.registered for symlink in symlinks)
            rule = "the catalog gives it as a table's location" if by_catalog else "its newest symlink names a table"
        steps.append(Step(rule=rule, result=asset.fqn))
    elif asset.fqn != own.fqn:
        steps.append(Step(rule="another spelling of the same name is the one shown", result=asset.fqn))
    return steps


def _problem(
    settings: LineageSettings, namespace: str, service: Service, kind: str, fqn: str, waiting: bool, tied: list[str]
) -> _Problem:
    """All parts are empty if there is no problem."""
    if service.tied:
        reason = f"the services {', '.join(service.tied)} have an equal claim to the namespace"
        return _unmapped(reason, settings, namespace)
    if tied:
        return _Problem(
            f"these catalog tables match it equally: {', '.join(tied)}; remove all but one, or add a table alias",
            f"lineway catalog remove {shlex.quote(tied[-1])}",
            [
                settings_remedy(f"It is {table}", [EntryChange(ALIASES, fqn, None, table)])
                for table in tied[:_TIED_OFFERED]
                if table.lower() != fqn.lower()
            ],
        )
    if not waiting:
        return _Problem("", "", [])
    if service.rule == "unmapped":
        reason = "autoCreateEntities is off, and its namespace belongs to no catalog service"
        return _unmapped(reason, settings, namespace)
    remedies = [Remedy("Add it to the catalog", register=fqn)] if kind == "table" else []
    return _Problem(f"autoCreateEntities is off, and the catalog has no {fqn}", "lineway catalog import FILE", remedies)


def _unmapped(reason: str, settings: LineageSettings, namespace: str) -> _Problem:
    change = EntryChange(MAPPING, namespace, settings.namespace_to_service_mapping.get(namespace), ANY_SERVICE)
    return _Problem(reason, shlex.join(change.command), [settings_remedy("Map", [change])])
