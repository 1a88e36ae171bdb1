"""Who makes a request, and what they may do."""

from dataclasses import dataclass
from typing import Literal

from lineway.base.errors import ForbiddenError
from lineway.rules.naming.patterns import FqnPatterns

Scope = Literal["ingest", "read", "edit", "admin"]
Role = Literal["viewer", "editor", "admin"]

# A caller with any one of these scopes may do what needs the key's scope.
GRANTED_BY: dict[Scope, frozenset[Scope]] = {
    "ingest": frozenset({"ingest", "admin"}),
    "read": frozenset({"read", "edit", "admin"}),
    "edit": frozenset({"edit", "admin"}),
    "admin": frozenset({"admin"}),
}
SCOPE_OF_ROLE: dict[Role, Scope] = {"viewer": "read", "editor": "edit", "admin": "admin"}
_ROLE_NEEDED: dict[Scope, Role] = {"ingest": "admin", "read": "viewer", "edit": "editor", "admin": "admin"}


@dataclass(frozen=True)
class Caller:
    """A caller is a token, or a person who uses a session or a personal token."""

    name: str
    scopes: frozenset[Scope]
    namespaces: frozenset[str] | None = None
    token: int = 0  # Evidence names the caller's token by this number. It is 0 for a session.
    datasets: FqnPatterns | None = None
    groups: frozenset[str] = frozenset()
    person: int | None = None

    def may(self, scope: Scope) -> bool:
        return not self.scopes.isdisjoint(GRANTED_BY[scope])

    def require(self, scope: Scope) -> None:
        if self.may(scope):
            return
        if self.person is None:
            raise ForbiddenError(f"This needs a token with the scope `{scope}`")
        if not self.scopes and not self.token:
            raise ForbiddenError(f"{self.name} is in no group that has a role in Lineway; ask an admin")
        of_token = f", and a token with the scope `{scope}`" if self.token else ""
        raise ForbiddenError(f"This needs the role {_ROLE_NEEDED[scope]}{of_token}")
