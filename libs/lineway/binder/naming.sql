-- name: versions
SELECT settings_version AS applied, (SELECT version FROM settings) AS newest FROM binder_state

-- name: rules_applied
UPDATE binder_state SET settings_version = $1, rules = $2

-- name: queue_affected
-- Addresses with one leaf may be one asset, so they go into the same row.
WITH queued AS (
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT $1, 'address', array_agg(id), true FROM (
        SELECT id, (row_number() OVER (ORDER BY leaf, id) - 1) / $4 AS part FROM address
        WHERE namespace = ANY ($2) OR kind = ANY ($3)
    ) affected GROUP BY part
)
SELECT pg_notify('lineway_work', 'true')

-- name: queue_leaves
SELECT enqueue($1, false, ARRAY(SELECT id FROM address WHERE leaf = ANY ($2) AND kind = 'table'), '{}', '{}', '{}', '{}')

-- name: contested
SELECT ARRAY(SELECT address FROM binding WHERE address = ANY ($1) AND contested)

-- name: refuse
INSERT INTO refused_symlink (location, reason)
SELECT DISTINCT location, 'tangled' FROM observation WHERE location = ANY ($1) AND location <> 0 ON CONFLICT DO NOTHING

-- name: moved_corrections
-- A correction moves with its address, so it bears on the asset that the address has left as well as on the new one.
SELECT ARRAY(
    SELECT unnest(ARRAY[c.subject, moved.old_asset])
    FROM correction c JOIN unnest($1::bigint[], $2::bigint[]) moved (address, old_asset)
        ON moved.address IN (c.subject, c.source)
)

-- name: drop_merged_assets
-- An asset that has been merged into another stays, under the key 0, until no flow or edge refers to it.
DELETE FROM asset WHERE id = ANY (ARRAY(
    SELECT id FROM (SELECT id FROM asset WHERE fqn_key = 0 LIMIT 2000) merged
    WHERE NOT EXISTS (SELECT FROM asset_use WHERE asset = merged.id OFFSET 0)
        AND NOT EXISTS (SELECT FROM edge WHERE target = merged.id OFFSET 0)
        AND NOT EXISTS (SELECT FROM edge WHERE source = merged.id OFFSET 0)
))
