-- name: made_from
-- This follows upstream from the assets $1, wherever SQL makes a table and takes result columns from another.
-- The arrays keep the planner's estimate small. Postgres sizes the union's hash table by it, which can take 40 ms.
WITH RECURSIVE made (target, source) AS (
    SELECT NULL::bigint, unnest((SELECT $1::bigint[]))
    UNION
    SELECT made.source, upstream.asset FROM made, unnest(ARRAY(
        SELECT (SELECT asset FROM binding WHERE address = reads.address)
        FROM binding b,
            LATERAL (SELECT variant FROM sql_table WHERE address = b.address AND makes OFFSET 0) maker,
            LATERAL (SELECT address FROM sql_table WHERE variant = maker.variant AND reads OFFSET 0) reads
        WHERE b.asset = made.source
    )) upstream (asset)
    WHERE upstream.asset IS NOT NULL
)
SELECT * FROM made WHERE target IS NOT NULL
