-- name: seeking
SELECT ARRAY(
    SELECT DISTINCT found.variant FROM address a, LATERAL (SELECT variant FROM sql_leaf WHERE leaf = a.leaf OFFSET 0) found
    WHERE a.id = ANY ($1) AND a.kind = 'table' AND (SELECT min(leaf) FROM sql_leaf) IS NOT NULL
)

-- name: used_assets
-- This gives the assets of the addresses $1 whose schemas some SQL has used, each with one of those addresses.
SELECT * FROM (SELECT asset, min(address) AS address FROM binding WHERE address = ANY ($1) GROUP BY asset OFFSET 0) changed
WHERE EXISTS (
    SELECT FROM binding b, LATERAL (SELECT FROM sql_table WHERE address = b.address AND state IS NOT NULL LIMIT 1) used
    WHERE b.asset = changed.asset OFFSET 0
)

-- name: outdated
-- This finds the variants that used any other state than an asset's three. The ranges between those pass over all the
-- readers of a table that are up to date.
SELECT ARRAY(
    SELECT DISTINCT other.variant
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[]) now (asset, low, middle, high),
        LATERAL (SELECT address FROM binding WHERE asset = now.asset OFFSET 0) b,
        LATERAL (
            SELECT variant FROM sql_table WHERE address = b.address AND state < low
            UNION ALL SELECT variant FROM sql_table WHERE address = b.address AND state > low AND state < middle
            UNION ALL SELECT variant FROM sql_table WHERE address = b.address AND state > middle AND state < high
            UNION ALL SELECT variant FROM sql_table WHERE address = b.address AND state > high
        ) other
)

-- name: watched
SELECT ARRAY(
    SELECT asset FROM binding b WHERE asset = ANY ($1) AND EXISTS (SELECT FROM schema_watch WHERE address = b.address OFFSET 0)
)

-- name: unsettle
-- Another run of one of these variants could bring its result columns back.
UPDATE sql_reading SET settled = false WHERE variant = ANY ($1) AND settled

-- name: unwatch
DELETE FROM schema_watch WHERE address = ANY (ARRAY(SELECT address FROM binding WHERE asset = ANY ($1)))

-- name: watch
INSERT INTO schema_watch (address, profiles, settled_at) SELECT address, $2, $3 FROM binding WHERE asset = $1
ON CONFLICT (address) DO UPDATE SET (profiles, settled_at) = (excluded.profiles, excluded.settled_at)
