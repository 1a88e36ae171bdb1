-- The first is a part, which the others name in braces.

-- name: fields
d.id, d.failed_at, d.stage, d.reason, CASE WHEN d.stage = 'binder' THEN '' ELSE d.origin END AS origin,
length(d.body) AS bytes, r.namespace, r.job, r.run_id

-- name: list
SELECT {fields} FROM dead_letter d LEFT JOIN dead_letter_run r ON r.letter = d.id
WHERE (d.failed_at, d.id) < (coalesce($1::timestamptz, 'infinity'), $2) ORDER BY d.failed_at DESC, d.id DESC LIMIT $3

-- name: whole
SELECT {fields}, d.body FROM dead_letter d LEFT JOIN dead_letter_run r ON r.letter = d.id WHERE d.id = $1

-- name: discard
WITH d AS (DELETE FROM dead_letter WHERE id = $1 RETURNING *)
SELECT {fields} FROM d LEFT JOIN dead_letter_run r ON r.letter = d.id

-- name: take
WITH d AS (DELETE FROM dead_letter WHERE id = $1 RETURNING *)
SELECT {fields}, d.body, d.token, r.run, CASE WHEN d.stage = 'binder' THEN d.origin ELSE '' END AS work
FROM d LEFT JOIN dead_letter_run r ON r.letter = d.id

-- name: queue_work
WITH queued AS (
    INSERT INTO work (accepted_at, kind, ids, pipeline, bulk)
    SELECT now(), kind, ARRAY[subject], pipeline, false
    FROM unnest($1::text[], $2::bigint[], $3::bigint[]) failed (kind, subject, pipeline)
)
SELECT pg_notify('lineway_work', 'false'), pg_notify('lineway_work', 'sql')

-- name: queue_set_aside
-- This does for a letter without an event what storing the event would. For a unit, a variant that writes it is set aside.
SELECT enqueue(now(), false, ARRAY[]::bigint[], ARRAY[]::bigint[], ARRAY[]::bigint[], ARRAY(
    SELECT id FROM variant v WHERE set_aside AND CASE
        WHEN $1 = 'unit' THEN EXISTS (SELECT FROM asset_use WHERE asset = $2 AND variant = v.id AND flow IS NOT NULL)
        ELSE id = $2
    END
    UNION SELECT $2 WHERE $1 = 'variant'
), ARRAY[]::bigint[])

-- name: returned
-- The binder may have taken another event of the job for its letter, and that letter may have been there already.
-- The work $6 may even have come back with an event of another job.
SELECT reason FROM dead_letter d LEFT JOIN dead_letter_run r ON r.letter = d.id
WHERE stage = 'binder' AND (id = $1 OR failed_at >= $5 AND string_to_array(origin, E'\n') && $6 OR (r.namespace, r.job) = ($2, $3) AND (
    failed_at >= $5 OR (SELECT set_aside FROM variant WHERE id = (SELECT variant FROM run WHERE key = $4))
))
ORDER BY failed_at DESC LIMIT 1
