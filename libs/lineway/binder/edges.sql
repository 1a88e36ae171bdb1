-- name: units_to_retime
-- Any run of a job can move the start of an attempt, and with it what the job has superseded elsewhere.
SELECT asset, pipeline FROM asset_use WHERE variant = ANY ($1) AND flow IS NOT NULL
UNION ALL
SELECT target, pipeline FROM contest WHERE job = ANY ($2)

-- name: stored
SELECT e.* FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline), LATERAL (
    SELECT target, pipeline, source FROM edge WHERE target = unit.target AND pipeline = unit.pipeline OFFSET 0
) e

-- name: delete
DELETE FROM edge WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM edge WHERE target = stale.target AND pipeline = stale.pipeline AND source = stale.source)
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) stale (target, pipeline, source)
))

-- name: end_contests
DELETE FROM contest WHERE ctid = ANY (ARRAY(
    SELECT c.ctid FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline), LATERAL (
        SELECT ctid FROM contest WHERE target = unit.target AND pipeline = unit.pipeline OFFSET 0
    ) c
))

-- name: upsert
INSERT INTO edge AS old SELECT * FROM unnest($1::edge[])
ON CONFLICT (target, pipeline, source) DO UPDATE SET
    first_seen = excluded.first_seen,
    last_seen = excluded.last_seen,
    superseded_at = excluded.superseded_at,
    variant = excluded.variant,
    coverage = excluded.coverage,
    contested = excluded.contested,
    waiting = excluded.waiting,
    suppressed = excluded.suppressed,
    -- Keeping the old value keeps its TOAST pointer, so wide column lineage is not rewritten on every run.
    columns = CASE WHEN old.columns = excluded.columns THEN old.columns ELSE excluded.columns END
WHERE old IS DISTINCT FROM excluded
