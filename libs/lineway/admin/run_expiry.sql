-- name: pages
SELECT pg_relation_size('run') / current_setting('block_size')::int

-- name: old_on_pages
-- Reading the table a range of pages at a time needs no index, which every event would have to update.
SELECT ARRAY(SELECT key FROM run WHERE ctid >= $2 AND ctid < $3 AND last_arrived < $1 AND run_id IS NOT NULL)

-- name: first_of_attempts
-- An attempt is all of one job's runs under one parent run.
SELECT ARRAY(
    SELECT first.key FROM (SELECT DISTINCT parent, job FROM run WHERE key = ANY ($1) AND parent IS NOT NULL) a,
        LATERAL (SELECT key FROM run WHERE parent = a.parent AND job = a.job ORDER BY first_time, key LIMIT 1) first
)

-- name: deletable
-- The first run of an attempt goes last, since it dates the attempt. docs/contributing.md gives the reason for OFFSET 0.
SELECT key, (SELECT coalesce(pipeline, job) FROM variant WHERE id = r.variant) AS pipeline FROM run r
WHERE key = ANY ($2) AND last_arrived < $1
    AND (variant IS NULL OR EXISTS (SELECT FROM variant WHERE id = r.variant OFFSET 0))
    AND (
        EXISTS (
            SELECT FROM run
            WHERE parent = r.parent AND job = r.job AND first_time <= r.first_time AND (first_time, key) < (r.first_time, r.key)
            OFFSET 0
        )
        OR NOT EXISTS (SELECT FROM run WHERE parent = r.parent AND job = r.job AND key <> r.key OFFSET 0)
    )

-- name: lock
SELECT key, variant, CASE WHEN state = 1 THEN attempt_began(r) END AS attempt_began, last_time
FROM run r WHERE key = ANY ($2) AND last_arrived < $1 FOR UPDATE SKIP LOCKED

-- name: variants
SELECT id, job, first_seen, last_seen, kept_attempts_began AS began, kept_attempts_ended AS ended
FROM variant WHERE id = ANY ($1)

-- name: last_seen
SELECT job, array_agg(last_seen ORDER BY last_seen) AS times FROM variant WHERE job = ANY ($1) GROUP BY job

-- name: keep_completions
UPDATE variant SET kept_attempts_began = kept.began, kept_attempts_ended = kept.ended
FROM (
    SELECT id, array_agg(began) AS began, array_agg(ended) AS ended
    FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[]) completion (id, began, ended) GROUP BY id
) kept
WHERE variant.id = kept.id

-- name: delete
WITH deleted AS (
    DELETE FROM run WHERE key = ANY ($1) RETURNING variant, first_time, last_time, query, tokens
)
UPDATE variant SET
    kept_first_seen = least(kept_first_seen, gone.first_time),
    kept_last_seen = greatest(kept_last_seen, gone.last_time),
    kept_query = greatest(kept_query, gone.query),
    kept_tokens = CASE
        WHEN kept_last_seen IS NULL THEN gone.tokens
        WHEN kept_tokens IS NOT NULL THEN ARRAY(SELECT DISTINCT unnest(kept_tokens || gone.tokens))
    END
FROM (
    SELECT variant, min(first_time) AS first_time, max(last_time) AS last_time,
        (array_agg(query ORDER BY query DESC NULLS LAST))[1] AS query, array_agg(DISTINCT token) AS tokens
    FROM deleted LEFT JOIN unnest(tokens) token ON true GROUP BY variant
) gone
WHERE id = gone.variant
