from lineway.rules.lineage.evidence import Label, Profile, encode
from lineway.store.database import connect
from lineway.store.migrate import migrate_database


async def test_migrate_indexes_the_profiles_that_an_interrupted_call_left(migrated_url):
    profiles = [Profile(owners=["Team CRM"], tags=[Label("pii", "email", "mail")]), Profile(dropped=True)]
    async with connect(migrated_url) as connection:
        await connection.executemany("INSERT INTO content VALUES ($1, $2)", enumerate(map(encode, profiles), 1))
        await connection.execute("INSERT INTO unindexed_profile SELECT generate_series(1, 600)")
        await migrate_database(migrated_url)
        rows = await connection.fetch("SELECT tags, tsvector_to_array(words) FROM content ORDER BY id")
        assert list(map(tuple, rows)) == [(["pii", "pii:email"], ["crm", "email", "pii", "team"]), (None, None)]
        assert await connection.fetchval("SELECT count(*) FROM unindexed_profile") == 0
