"""`lineway people`: lists who has signed in, and signs them out."""

import click

from lineway.cli.terminal import print_json, print_lines, print_table
from lineway.cli.wording import AS_JSON
from lineway.client import Lineway


@click.group()
def people() -> None:
    """List who has signed in, and sign them out."""


@people.command("list")
@AS_JSON
def list_(as_json: bool) -> None:
    """List people, with the groups that the provider last gave."""
    found = Lineway().get("/api/v1/people")
    if as_json:
        return print_json(found)
    rows = (
        (p["id"], p["name"], p["role"], ", ".join(p["groups"]), p["signedInAt"][:16], p["sessions"], p["tokens"])
        for p in found
    )
    return print_table(("Id", "Name", "Role", "Groups", "Signed in (UTC)", "Sessions", "Tokens"), rows)


@people.command("sign-out")
@click.argument("person_id", metavar="ID", type=int)
@click.option("--revoke-tokens", is_flag=True, help="Also revoke their personal tokens.")
def sign_out(person_id: int, revoke_tokens: bool) -> None:
    """End all of a person's sessions."""
    person = Lineway().call("POST", f"/api/v1/people/{person_id}/sign-out", params={"revokeTokens": revoke_tokens})
    print_lines([f"Signed out {person['name']}. Personal tokens left: {person['tokens']}."])
