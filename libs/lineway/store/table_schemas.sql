-- name: made_from
-- This follows upstream from the assets $1, wherever SQL makes a table and takes result columns from another.
WITH RECURSIVE made (target, source) AS (
    SELECT NULL::bigint, unnest($1::bigint[])
    UNION
    SELECT made.source, upstream.asset FROM made, LATERAL (
        SELECT (SELECT asset FROM binding WHERE address = reads.address) AS asset
        FROM binding b,
            LATERAL (SELECT variant FROM sql_table WHERE address = b.address AND makes OFFSET 0) maker,
            LATERAL (SELECT address FROM sql_table WHERE variant = maker.variant AND reads OFFSET 0) reads
        WHERE b.asset = made.source OFFSET 0
    ) upstream
    WHERE upstream.asset IS NOT NULL
)
SELECT * FROM made WHERE target IS NOT NULL
