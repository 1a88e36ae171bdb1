-- name: find
-- This looks at $2 runs after the key $1, and lists at most $3. A manual edge is no sender's, whatever its namespace.
WITH scanned AS MATERIALIZED (
    SELECT key, first_arrived <= $6 AND (namespace = $4 OR $5 = ANY (tokens)) AS covered, variant
    FROM run WHERE key > $1 ORDER BY key LIMIT $2
), found AS (
    SELECT ARRAY(
        SELECT key FROM scanned
        WHERE covered AND NOT EXISTS (SELECT FROM correction WHERE subject = variant AND kind = 'add-edge' OFFSET 0)
        ORDER BY key LIMIT $3
    ) AS keys
)
SELECT keys, coalesce(keys[$3], (SELECT key FROM scanned ORDER BY key DESC LIMIT 1)) AS cursor FROM found

-- name: lock
-- Writers lock runs in the same order, so the two cannot deadlock.
SELECT FROM run WHERE key = ANY ($1) ORDER BY key FOR UPDATE

-- name: lock_and_copy
-- The runs' parents are copied too, since they lose what these runs said of them.
WITH locked AS MATERIALIZED (
    SELECT * FROM run WHERE key = ANY ($2 || ARRAY(SELECT parent FROM run WHERE key = ANY ($2::bytea[]) AND parent IS NOT NULL))
    ORDER BY key FOR UPDATE
), copies AS (
    INSERT INTO retracted_run (retraction, run) SELECT $1, to_jsonb(locked) FROM locked
)
SELECT key, key = ANY ($2) AS named, run_id, variant, tokens FROM locked

-- name: delete
-- A run that has children stays as a run that only they have mentioned.
WITH deleted AS (
    DELETE FROM run WHERE key = ANY ($1) RETURNING *
)
INSERT INTO run (key, namespace, run_id, reports, listed_at, mentioned_as, tokens, first_arrived, last_arrived)
SELECT key, namespace, run_id, '{}', listed_at, mentioned_as, tokens, first_arrived, last_arrived FROM deleted
WHERE EXISTS (SELECT FROM run WHERE parent = deleted.key OFFSET 0)

-- name: recall_children
-- A claim with a positive rank is the run's own. Runs that still have children are placed again, with those children.
WITH said AS MATERIALIZED (
    SELECT given.key, children.* FROM unnest($1::bytea[]) given (key), LATERAL (
        SELECT count(*) > 0 AS remain, min(first_time) AS listed_at,
            max(pipeline_claim) | (1::bigint << 63) AS claim, nullif(bool_or(state = 3), false) AS failed
        FROM run WHERE parent = given.key
    ) children
), unmentioned AS (
    DELETE FROM run r USING said WHERE r.key = said.key AND r.first_time IS NULL AND NOT said.remain
), queued AS (
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT now(), 'run', array_agg(run_number(key)), true FROM said WHERE remain HAVING count(*) > 0
)
UPDATE run r SET
    listed_at = least(r.first_time, said.listed_at),
    pipeline_claim = CASE WHEN r.pipeline_claim >> 60 > 0 THEN r.pipeline_claim ELSE said.claim END,
    pipeline = CASE WHEN r.pipeline_claim >> 60 > 0 THEN r.pipeline ELSE said.claim & ((1::bigint << 60) - 1) END,
    children_pipeline = CASE WHEN said.remain THEN -1 END,
    child_failed = said.failed,
    mentioned_as = CASE WHEN said.remain THEN r.mentioned_as END
FROM said WHERE r.key = said.key AND r.mentioned_as IS NOT NULL AND (r.first_time IS NOT NULL OR said.remain)

-- name: variants
SELECT id, coalesce(pipeline, job) AS lock,
    kept_last_seen IS NOT NULL AND (namespace = $3 OR kept_tokens = ARRAY[$4::bigint]) AS covered
FROM variant WHERE id > $1 ORDER BY id LIMIT $2

-- name: set_aside_kept
-- What a variant keeps is turned back into runs that arrived long ago. If an undo restores them, retention folds them in again.
WITH copies AS (
    INSERT INTO retracted_run (retraction, run)
    SELECT $1, jsonb_build_object(
        'key', uuid_send(gen_random_uuid()), 'namespace', namespace, 'run_id', 'expired', 'reports', reports, 'job', job,
        'tokens', coalesce(kept_tokens, '{0}'), 'pipeline_claim', pipeline, 'query', kept_query, 'state', kept.state,
        'listed_at', kept.began, 'first_time', kept.began, 'last_time', kept.ended,
        'first_arrived', timestamptz 'epoch', 'last_arrived', timestamptz 'epoch'
    )
    FROM variant, LATERAL (
        SELECT kept_first_seen AS began, kept_last_seen AS ended, NULL AS state
        UNION ALL
        SELECT greatest(began, kept_first_seen), ended, 1 FROM unnest(kept_attempts_began, kept_attempts_ended) attempt (began, ended)
    ) kept
    WHERE id = ANY ($2) AND kept_last_seen IS NOT NULL
)
UPDATE variant SET
    kept_first_seen = NULL, kept_last_seen = NULL, kept_attempts_began = NULL, kept_attempts_ended = NULL,
    kept_query = NULL, kept_tokens = NULL
WHERE id = ANY ($2)
