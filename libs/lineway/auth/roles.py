"""Works out a person's role from their groups, on each use, so that a change of the settings applies to everyone."""

from collections.abc import Collection

from asyncpg import Record

from lineway.auth.callers import GRANTED_BY, SCOPE_OF_ROLE, Caller, Role, Scope
from lineway.base.config import OidcConfig

EVERYONE = "*"
_UNLIMITED: list[Scope] = ["admin"]


def role_of(config: OidcConfig, issuer: str, groups: Collection[str]) -> Role | None:
    """Return the highest role that the groups give. A group's name means nothing from any other issuer."""
    if issuer != config.issuer:
        return None
    named: dict[Role, list[str]] = {
        "admin": config.admin_groups,
        "editor": config.editor_groups,
        "viewer": config.viewer_groups,
    }
    return next((role for role, names in named.items() if any(n == EVERYONE or n in groups for n in names)), None)


def person_as_caller(
    config: OidcConfig, person: Record, within: Collection[Scope] = _UNLIMITED, token: int = 0
) -> Caller:
    """The caller may do only what both the person's role and the scopes `within` allow."""
    role = role_of(config, person["issuer"], person["groups"])
    scopes = frozenset(
        scope
        for scope, granting in GRANTED_BY.items()
        if role and SCOPE_OF_ROLE[role] in granting and not granting.isdisjoint(within)
    )
    return Caller(person["name"], scopes, token=token, groups=frozenset(person["groups"]), person=person["id"])
