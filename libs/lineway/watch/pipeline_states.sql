-- name: lock
SELECT pg_try_advisory_xact_lock(hashtext('lineway.pipeline_states'))

-- name: outdate
-- This returns the number of notes that it took.
WITH taken AS (
    DELETE FROM pipeline_change WHERE ctid = ANY (ARRAY(SELECT ctid FROM pipeline_change LIMIT $1)) RETURNING pipelines
), outdated AS (
    INSERT INTO pipeline_state AS old (pipeline) SELECT DISTINCT unnest(pipelines) FROM taken
    ON CONFLICT (pipeline) DO UPDATE SET quiet_until = DEFAULT, unsuccessful = DEFAULT
    WHERE old.quiet_until IS DISTINCT FROM '-infinity'
)
SELECT count(*) FROM taken

-- name: check
-- This returns the number of pipelines that it checked. One that no filter can find needs no row.
WITH found AS MATERIALIZED (
    SELECT s.ctid AS place, health.quiet_until, EXISTS (
        SELECT FROM visible_run WHERE key = health.last_run AND (shown_state <> 'COMPLETE' OR child_failed) OFFSET 0
    ) AS unsuccessful
    FROM (SELECT ctid, pipeline FROM pipeline_state WHERE quiet_until = '-infinity' LIMIT $1) s
    LEFT JOIN LATERAL pipeline_health(s.pipeline) health ON true
), dropped AS (
    DELETE FROM pipeline_state WHERE ctid = ANY (ARRAY(SELECT place FROM found WHERE quiet_until IS NULL AND NOT unsuccessful))
), stored AS (
    UPDATE pipeline_state s SET quiet_until = found.quiet_until, unsuccessful = found.unsuccessful FROM found
    WHERE s.ctid = found.place AND (found.quiet_until IS NOT NULL OR found.unsuccessful)
)
SELECT count(*) FROM found
