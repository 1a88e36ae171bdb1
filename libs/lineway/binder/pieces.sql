-- name: take_fresh
-- Half of a piece is the oldest rows and half is the smallest, so that a lone event does not wait behind a backlog.
-- Naming is serial, so a binder leaves it alone while another holds a lease on some. So is following changes of schemas.
WITH schemas AS (
    SELECT $5 AND EXISTS (
        SELECT FROM work WHERE NOT bulk AND NOT naming AND kind = 'schema' AND lease IS NOT NULL AND not_before > now()
    ) AS taken
), oldest AS (
    SELECT id, size, lease FROM work w
    WHERE NOT bulk AND naming = $1 AND sql = $5 AND not_before <= now() AND NOT (kind = 'schema' AND (TABLE schemas))
        AND NOT EXISTS (SELECT FROM work WHERE id = w.after OFFSET 0)
    ORDER BY id LIMIT 200 FOR UPDATE SKIP LOCKED
), smallest AS (
    SELECT id, size, lease FROM work w
    WHERE NOT bulk AND naming = $1 AND sql = $5 AND not_before <= now() AND NOT (kind = 'schema' AND (TABLE schemas))
        AND NOT EXISTS (SELECT FROM work WHERE id = w.after OFFSET 0)
    ORDER BY size, id LIMIT 50 FOR UPDATE SKIP LOCKED
), chosen AS (
    SELECT id, lease FROM (SELECT *, sum(size) OVER (ORDER BY id) - size AS before FROM oldest) o WHERE before < $4 / 2
    UNION
    SELECT id, lease FROM (SELECT *, sum(size) OVER (ORDER BY size, id) AS upto FROM smallest) s WHERE upto <= $4 / 2
)
UPDATE work SET lease = $2, not_before = now() + $3, tries = tries + (lease IS NULL)::int
WHERE id = ANY (ARRAY(SELECT id FROM chosen))
    AND NOT ($1 AND EXISTS (SELECT FROM work WHERE NOT bulk AND naming AND lease IS NOT NULL AND not_before > now()))
    -- Table edges come first. While those are behind, one binder reads SQL, whose schemas may yet arrive and change it.
    AND NOT (
        $5 AND EXISTS (SELECT FROM work WHERE NOT bulk AND sql AND lease IS NOT NULL AND not_before > now())
        AND (
            (SELECT sum(size) FROM oldest) < $4 / 2
            OR EXISTS (SELECT FROM work WHERE NOT bulk AND kind IN ('address', 'variant') AND accepted_at < now() - $3::interval)
        )
    )
    AND (SELECT set_config('synchronous_commit', 'off', true)) IS NOT NULL
RETURNING id, id IN (SELECT id FROM chosen WHERE lease IS NOT NULL) AS abandoned

-- name: take_bulk
-- This takes one row. What is left of it goes to the back of the queue, so large rows take turns. The try is flushed to
-- disk, in case the work brings Postgres down. One binder at a time takes bulk naming, so that the naming of new events
-- waits for one bulk piece, however many binders there are.
WITH chosen AS (
    SELECT id, lease FROM work w
    WHERE bulk AND naming = $1 AND sql = $5 AND not_before <= now()
        AND NOT EXISTS (SELECT FROM work WHERE id = w.after OFFSET 0)
    ORDER BY CASE WHEN $4 THEN size END, not_before, id LIMIT 1 FOR UPDATE SKIP LOCKED
)
UPDATE work SET lease = $2, not_before = now() + $3, tries = tries + (lease IS NULL)::int
WHERE id = (SELECT id FROM chosen)
    AND NOT ($1 AND EXISTS (SELECT FROM work WHERE bulk AND naming AND lease IS NOT NULL AND not_before > now()))
RETURNING id, (SELECT lease IS NOT NULL FROM chosen) AS abandoned

-- name: begin
DELETE FROM work WHERE id = ANY ($2) AND lease = $1
RETURNING id, accepted_at, kind, ids, since, pipeline, bulk, tries, (SELECT revisions FROM binder_state) AS revisions

-- name: give_back
UPDATE work SET lease = NULL, not_before = now(), tries = tries - 1 WHERE id = ANY ($2) AND lease = $1

-- name: revisions
SELECT revisions FROM binder_state
