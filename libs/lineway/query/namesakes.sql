-- name: by_table_names
-- An address's `leaf` is the hash of the last part of its name.
SELECT a.* FROM unnest($1::bigint[]) wanted (leaf),
    LATERAL (SELECT id FROM address WHERE leaf = wanted.leaf AND kind = 'table' LIMIT $2) named,
    LATERAL (
        SELECT id, fqn, kind, service FROM visible_asset
        WHERE id = (SELECT asset FROM binding WHERE address = named.id) OFFSET 0
    ) a

-- name: read_elsewhere
-- This gives the tables whose names have the leaves $1, that some job reads, and that are none of the assets $2.
SELECT a.* FROM (
    SELECT (SELECT asset FROM binding WHERE address = named.id) AS id FROM unnest($1::bigint[]) wanted (leaf),
        LATERAL (SELECT id FROM address WHERE leaf = wanted.leaf AND kind = 'table' OFFSET 0) named
    EXCEPT SELECT unnest($2::bigint[])
) other, LATERAL (
    SELECT id, fqn, kind, service FROM visible_asset WHERE id = other.id AND kind = 'table' OFFSET 0
) a
WHERE EXISTS (SELECT FROM asset_use WHERE asset = other.id AND reads OFFSET 0)

-- name: catalogued
SELECT id FROM unnest($1::bigint[]) given (id) WHERE (SELECT catalog_profile FROM asset WHERE id = given.id) IS NOT NULL
