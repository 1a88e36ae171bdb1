-- name: stored_runs
SELECT key, first_arrived, first_time, last_time, reports FROM run WHERE key = ANY ($1)

-- name: on_earlier_pages
-- Returns those of the run markers that a chunk before position $2, and within the range of time, holds.
-- A merged chunk counts only if all of it is within the range, since its parts may have been passed over before merging.
WITH holding AS MATERIALIZED (
    SELECT position, first_time, last_time, runs, parts IS NULL AS unmerged FROM chunk WHERE runs && $1::bigint[]
)
SELECT ARRAY(
    SELECT unnest(runs) FROM holding, tstzrange($3, $4) selected
    WHERE position < $2 AND tstzrange(first_time, last_time, '[]') && selected
        AND (unmerged OR tstzrange(first_time, last_time, '[]') <@ selected)
    INTERSECT SELECT unnest($1::bigint[])
)

-- name: lock
-- Writers lock runs in the same order, so the two cannot deadlock.
SELECT key, first_arrived, last_arrived FROM run WHERE key = ANY ($1) ORDER BY key FOR UPDATE

-- name: delete
-- Returns the parts of each row that came from child runs, whose claims on a parent are negative. A report
-- that a run shares with a child is one of dbt's statements.
DELETE FROM run r WHERE key = ANY ($1)
RETURNING variant, key, namespace, run_id, listed_at, child_failed, mentioned_as, children_pipeline,
ARRAY(SELECT unnest(r.reports) INTERSECT SELECT unnest(reports) FROM run WHERE parent = r.key ORDER BY 1) AS reports,
ARRAY(SELECT DISTINCT unnest(tokens) FROM run WHERE parent = r.key ORDER BY 1) AS tokens, coalesce(
    CASE WHEN pipeline_claim >> 60 <= 0 THEN pipeline_claim | (1::bigint << 63) END,
    (SELECT max(pipeline_claim) | (1::bigint << 63) FROM run WHERE parent = r.key)
) AS pipeline_claim

-- name: clear_triggers
-- 0.1.0 took a triggered DAG for a step of its trigger, and marked the trigger when that DAG failed.
UPDATE run r SET child_failed = NULL
WHERE key = ANY ($1) AND child_failed AND pipeline_claim >> 60 IS DISTINCT FROM 7
    AND NOT EXISTS (SELECT FROM run WHERE parent = r.key AND state = 3 OFFSET 0)

-- name: restore_arrival
UPDATE run SET first_arrived = old.first_arrived, last_arrived = old.last_arrived
FROM unnest($1::bytea[], $2::timestamptz[], $3::timestamptz[]) old (key, first_arrived, last_arrived)
WHERE run.key = old.key
