"""Records what admins change, in the audit trail."""

import msgspec

from lineway.store.database import Connection


async def record(connection: Connection, actor: str, action: str, **detail: object) -> None:
    """Call it in the transaction that makes the change."""
    await connection.execute(
        "INSERT INTO audit (actor, action, detail) VALUES ($1, $2, $3)",
        actor,
        action,
        msgspec.json.encode(detail).decode(),
    )
