-- name: queue_flows
-- This queues the variants that use the assets $2. More than one row of $3 is bulk work. Variants of one pipeline stay
-- together, so that a piece seldom finds a pipeline locked.
WITH queued AS (
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT $1, 'flow', array_agg(variant), $4 OR count(*) OVER () > 1 FROM (
        SELECT variant, (row_number() OVER (ORDER BY pipeline, variant) - 1) / $3 AS part
        FROM (SELECT DISTINCT pipeline, variant FROM asset_use WHERE asset = ANY ($2)) used
    ) numbered GROUP BY part
    RETURNING bulk
)
SELECT pg_notify('lineway_work', bulk::text) FROM queued GROUP BY bulk

-- name: queue_units
-- This queues every unit that is written by a corrected job or pipeline, or by a run that uses a corrected asset.
WITH variants AS (
    SELECT variant AS id FROM asset_use
    WHERE asset = ANY ($2::bigint[] || ARRAY(SELECT asset FROM binding WHERE address = ANY ($2)))
    UNION SELECT id FROM variant WHERE job = ANY ($2)
    UNION SELECT id FROM variant WHERE pipeline = ANY ($2)
    UNION SELECT id FROM variant WHERE unruled = ANY ($2)
), queued AS (
    INSERT INTO work (accepted_at, kind, ids, pipeline, bulk)
    SELECT $1, 'unit', array_agg(DISTINCT u.asset), u.pipeline, $4 OR count(*) OVER () > $3
    FROM variants, LATERAL (SELECT asset, pipeline FROM asset_use WHERE variant = variants.id AND flow IS NOT NULL OFFSET 0) u
    GROUP BY u.pipeline
    RETURNING bulk
)
SELECT pg_notify('lineway_work', bulk::text) FROM queued GROUP BY bulk
