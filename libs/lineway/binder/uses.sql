-- name: drop
WITH dropped AS (DELETE FROM asset_use WHERE variant = ANY ($1) RETURNING asset, variant, flow),
    gaps AS (DELETE FROM gap WHERE variant = ANY ($1))
SELECT * FROM dropped WHERE flow IS NOT NULL

-- name: manual
SELECT subject FROM correction WHERE kind = 'add-edge' AND subject = ANY ($1)

-- name: share
INSERT INTO content (id, body) SELECT * FROM unnest($1::bigint[], $2::bytea[]) ON CONFLICT DO NOTHING

-- name: bound
SELECT a.*, bound.*
FROM address a, LATERAL (
    SELECT s.id AS asset, s.waiting, s.catalog_profile
    FROM asset s WHERE s.id = (SELECT asset FROM binding WHERE address = a.id) OFFSET 0
) bound
WHERE a.id = ANY ($1)
