-- name: assets
SELECT * FROM asset WHERE id = ANY ($1)

-- name: new_ids
SELECT ARRAY(SELECT nextval('asset_id') FROM generate_series(1, $1))

-- name: update
-- All parts of a statement see the tables as they were before it, so `earlier` gets the old names and bindings.
WITH earlier AS (
    INSERT INTO earlier_name (address, name_key, name)
    SELECT b.address, was.fqn_key, was.fqn FROM unnest($1::asset[]) changed,
        LATERAL (SELECT * FROM asset WHERE id = changed.id AND fqn_key NOT IN (0, changed.fqn_key) OFFSET 0) was,
        LATERAL (SELECT address FROM binding WHERE asset = was.id LIMIT 100) b
    ON CONFLICT DO NOTHING
), assets AS (
    INSERT INTO asset SELECT * FROM unnest($1::asset[])
    ON CONFLICT (id) DO UPDATE SET (fqn_key, kind, service, fqn, observed, catalog_profile, waiting, tied) = (
        excluded.fqn_key, excluded.kind, excluded.service, excluded.fqn, excluded.observed,
        excluded.catalog_profile, excluded.waiting, excluded.tied
    )
)
INSERT INTO binding SELECT * FROM unnest($2::binding[])
ON CONFLICT (address) DO UPDATE SET (own_key, asset, contested, sibling_key, competes) = (
    excluded.own_key, excluded.asset, excluded.contested, excluded.sibling_key, excluded.competes
)

-- name: note_refused
-- Of the addresses $1, only those in $2 now have a reader's symlink that is not followed.
WITH followed AS (
    DELETE FROM refused_symlink WHERE location = ANY ($1) AND reason = 'reader' AND location <> ALL ($2)
)
INSERT INTO refused_symlink (location, reason) SELECT unnest($2::bigint[]), 'reader' ON CONFLICT DO NOTHING

-- name: postpone
INSERT INTO postponed_symlink (location, due)
SELECT location, min(due) FROM unnest($1::bigint[], $2::timestamptz[]) new (location, due) GROUP BY 1 ORDER BY 1
ON CONFLICT (location) DO UPDATE SET due = excluded.due

-- name: queue_due
WITH due AS (
    DELETE FROM postponed_symlink WHERE location = ANY (ARRAY(
        SELECT location FROM postponed_symlink WHERE due <= supersede_horizon() FOR UPDATE SKIP LOCKED
    )) RETURNING location
)
SELECT enqueue(now(), true, array_agg(location), '{}', '{}', '{}', '{}') FROM due HAVING count(*) > 0

-- name: in_namespaces
SELECT ARRAY(SELECT id FROM address WHERE namespace = ANY ($1) OR kind = ANY ($2))
