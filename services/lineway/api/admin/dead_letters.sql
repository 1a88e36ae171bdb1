-- The first is a part, which the others name in braces.

-- name: fields
d.id, d.failed_at, d.stage, d.reason, d.origin, length(d.body) AS bytes, r.namespace, r.job, r.run_id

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
SELECT {fields}, d.body, d.token, r.run FROM d LEFT JOIN dead_letter_run r ON r.letter = d.id

-- name: queue_again
-- A letter does not say which pipeline a unit is of, but the binder has set aside a variant that writes it.
WITH queued AS (
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT now(), $1, ARRAY[$2::bigint], false WHERE $1 NOT IN ('variant', 'flow', 'ruled', 'sql', 'unit')
)
SELECT enqueue(now(), false, ARRAY[]::bigint[], ARRAY[]::bigint[], ARRAY[]::bigint[], ARRAY(
    SELECT id FROM variant v WHERE set_aside AND CASE
        WHEN $1 = 'unit' THEN EXISTS (SELECT FROM asset_use WHERE asset = $2 AND variant = v.id AND flow IS NOT NULL)
        ELSE id = $2
    END
    UNION SELECT $2 WHERE $1 = 'variant'
), ARRAY[]::bigint[])

-- name: returned
-- The binder may have taken another event of the job for its letter, and that letter may have been there already.
SELECT reason FROM dead_letter d LEFT JOIN dead_letter_run r ON r.letter = d.id
WHERE stage = 'binder' AND (id = $1 OR (r.namespace, r.job) = ($2, $3) AND (
    failed_at >= $5 OR (SELECT set_aside FROM variant WHERE id = (SELECT variant FROM run WHERE key = $4))
))
ORDER BY failed_at DESC LIMIT 1
