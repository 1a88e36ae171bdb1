"""Makes the profiles that an earlier version stored findable by their tags and words."""

from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.profile_terms import searchable_words, tag_lines
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_BATCH = 500


async def index_old_profiles(connection: Connection) -> None:
    """Commits each batch, so a call that is interrupted loses nothing and the next one goes on."""
    if await connection.fetchval("SELECT to_regclass('unindexed_profile') IS NULL"):
        return  # The database has been migrated only to an earlier version.
    while ids := await connection.fetchval(_SQL["next"], _BATCH):
        profiles = await load_contents(connection, ids, Profile)
        tags, words = list(map(tag_lines, profiles.values())), list(map(searchable_words, profiles.values()))
        await connection.execute(_SQL["index"], ids, list(profiles), tags, words)
