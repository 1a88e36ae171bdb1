-- name: assets
SELECT * FROM asset WHERE id = ANY ($1)

-- name: new_ids
SELECT ARRAY(SELECT nextval('asset_id') FROM generate_series(1, $1))

-- name: update
WITH assets AS (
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

-- name: in_namespaces
SELECT ARRAY(SELECT id FROM address WHERE namespace = ANY ($1) OR kind = ANY ($2))
