-- name: applied
SELECT settings_version AS version, coalesce(rules -> 'settings' -> 'pipelineRules', '{}')::text AS rules FROM binder_state

-- name: queue_all
-- Variants of one pipeline stay together, so that a piece seldom finds a pipeline locked.
WITH queued AS (
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT $1, 'ruled', array_agg(id), true FROM (
        SELECT id, (row_number() OVER (ORDER BY pipeline) - 1) / $2 AS part FROM variant WHERE pipeline IS NOT NULL
    ) numbered GROUP BY part
)
SELECT pg_notify('lineway_work', 'true')

-- name: variants
-- This gives each variant's pipeline as it is called before any rule.
SELECT v.id, v.pipeline, v.placement, v.moving, v.reports, v.kept_last_seen IS NOT NULL AS kept, placed.ruled_name,
    p.namespace, coalesce(placed.name, p.name) AS name
FROM unnest($1::bigint[]) wanted (id)
CROSS JOIN LATERAL (SELECT * FROM variant WHERE id = wanted.id OFFSET 0) v
CROSS JOIN LATERAL (SELECT namespace, name FROM pipeline WHERE id = v.pipeline OFFSET 0) p
LEFT JOIN LATERAL (SELECT name, ruled_name FROM placement WHERE id = v.placement OFFSET 0) placed ON true

-- name: mark
UPDATE variant SET moving = id = ANY ($2) WHERE id = ANY ($1) AND moving <> (id = ANY ($2::bigint[]))

-- name: runs
SELECT ARRAY(
    SELECT key FROM unnest($1::bigint[]) wanted (id), LATERAL (SELECT key FROM run WHERE variant = wanted.id OFFSET 0) r
    LIMIT $2
)

-- name: move_kept
-- A new row is marked as set aside, which has deriving work out all of it.
WITH source AS (
    SELECT * FROM variant WHERE id = $1
), emptied AS (
    UPDATE variant SET kept_first_seen = NULL, kept_last_seen = NULL, kept_attempts_began = NULL,
        kept_attempts_ended = NULL, kept_query = NULL, kept_tokens = NULL
    WHERE id = $1
)
INSERT INTO variant AS old (
    id, job, job_name, pipeline, placement, unruled, set_aside, first_seen, last_seen, namespace, job_type, engine, reports,
    kept_first_seen, kept_last_seen, kept_attempts_began, kept_attempts_ended, kept_query, kept_tokens
)
SELECT $2, $3, $4, $5, $6, $7, true, kept_first_seen, kept_last_seen, namespace, job_type, engine, reports,
    kept_first_seen, kept_last_seen, kept_attempts_began, kept_attempts_ended, kept_query, kept_tokens
FROM source WHERE kept_last_seen IS NOT NULL
ON CONFLICT (id) DO UPDATE SET
    set_aside = true,
    kept_first_seen = least(old.kept_first_seen, excluded.kept_first_seen),
    kept_last_seen = greatest(old.kept_last_seen, excluded.kept_last_seen),
    kept_attempts_began = old.kept_attempts_began || excluded.kept_attempts_began,
    kept_attempts_ended = old.kept_attempts_ended || excluded.kept_attempts_ended,
    kept_query = greatest(old.kept_query, excluded.kept_query),
    kept_tokens = old.kept_tokens || excluded.kept_tokens
