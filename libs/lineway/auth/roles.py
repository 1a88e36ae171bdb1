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


def who_may(config: OidcConfig, caller: Caller, scope: Scope) -> str:
    """Tell a caller who lacks the scope `edit` or `admin` who has it."""
    role, groups = "admin", config.admin_groups
    if scope == "edit":
        role, groups = "editor", [*config.editor_groups, *groups]
    by_token = f"a token with the scope `{scope}`, which an admin can make under Tokens"
    if not groups:
        return f"This needs {by_token}."
    members = "everyone who signs in has" if EVERYONE in groups else f"members of {', '.join(sorted(set(groups)))} have"
    if caller.token:
        return f"This needs the role {role}, which {members}; or {by_token}. Your token lacks that scope."
    return f"This needs the role {role}, which {members}. Ask one of them, or ask to join."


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
