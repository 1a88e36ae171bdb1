-- name: by_table_names
-- An address's `leaf` is the hash of the last part of its name.
SELECT a.* FROM unnest($1::bigint[]) wanted (leaf),
    LATERAL (SELECT id FROM address WHERE leaf = wanted.leaf AND kind = 'table' LIMIT $2) named,
    LATERAL (
        SELECT id, fqn, kind, service FROM visible_asset
        WHERE id = (SELECT asset FROM binding WHERE address = named.id) OFFSET 0
    ) a
