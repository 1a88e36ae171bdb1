-- name: clear_units
-- These units have been derived whole. Their rows in `contest` go, and so does the row of each unit that has no writes
-- left ($3). This returns the sources of their stored edges.
WITH cleared AS (
    SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::boolean[]) cleared (target, pipeline, empty)
), contests AS (
    DELETE FROM contest WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM cleared c,
            LATERAL (SELECT ctid FROM contest WHERE target = c.target AND pipeline = c.pipeline OFFSET 0) found
    ))
), units AS (
    DELETE FROM unit WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM unit WHERE target = c.target AND pipeline = c.pipeline) FROM cleared c WHERE empty
    ))
)
SELECT target, pipeline, ARRAY(SELECT source FROM edge WHERE target = c.target AND pipeline = c.pipeline) AS sources
FROM cleared c

-- name: delete
DELETE FROM edge WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM edge WHERE target = gone.target AND pipeline = gone.pipeline AND source = gone.source)
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) gone (target, pipeline, source)
))

-- name: upsert
WITH units AS (
    INSERT INTO unit SELECT * FROM unnest($2::unit[])
    ON CONFLICT (target, pipeline) DO UPDATE SET (variant, last_seen, job, steady, flow) = (
        excluded.variant, excluded.last_seen, excluded.job, excluded.steady, excluded.flow
    )
), contests AS (
    -- A revision never moves the time back, because it has not seen the job's older writes.
    INSERT INTO contest AS old SELECT * FROM unnest($3::contest[])
    ON CONFLICT (target, pipeline, job) DO UPDATE SET last_seen = excluded.last_seen WHERE excluded.last_seen > old.last_seen
)
INSERT INTO edge AS old SELECT * FROM unnest($1::edge[])
ON CONFLICT (target, pipeline, source) DO UPDATE SET
    first_seen = excluded.first_seen,
    last_seen = excluded.last_seen,
    superseded_at = excluded.superseded_at,
    variant = excluded.variant,
    coverage = excluded.coverage,
    basis = excluded.basis,
    untraced = excluded.untraced,
    contested = excluded.contested,
    waiting = excluded.waiting,
    suppressed = excluded.suppressed,
    -- Keeping the old value keeps its TOAST pointer, so wide column lineage is not rewritten each time.
    columns = CASE WHEN old.columns = excluded.columns THEN old.columns ELSE excluded.columns END
WHERE old IS DISTINCT FROM excluded

-- name: date_writes
UPDATE asset_use SET dated = (SELECT last_seen FROM variant WHERE id = asset_use.variant)
WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline), LATERAL (
        SELECT ctid FROM asset_use
        WHERE asset = unit.target AND pipeline = unit.pipeline AND flow IS NOT NULL AND dated = 'infinity' OFFSET 0
    ) found
))
