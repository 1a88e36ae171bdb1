-- name: take_fresh
-- $1, $2 and $3 pick the stage. Half of a piece is the oldest rows and half is the smallest, so that a lone event does
-- not wait behind a backlog.
WITH waiting AS NOT MATERIALIZED (
    SELECT id, size, lease, not_before FROM work WHERE NOT bulk AND naming = $1 AND sql = $2 AND (kind = 'schema') = $3
), enough AS (
    SELECT coalesce(sum(size), 0) >= $6 / 2 FROM (SELECT size FROM waiting WHERE not_before <= now() LIMIT 200) some_rows
), behind AS (
    SELECT behind_at >= now() - $7::interval FROM binder_state
), welcome AS (
    SELECT CASE
        WHEN NOT EXISTS (SELECT FROM waiting WHERE lease IS NOT NULL AND not_before > now()) THEN true
        -- Another binder is at this stage. Naming is serial.
        WHEN $1 THEN false
        -- In a backlog, small pieces of deriving would only cost more.
        WHEN NOT $2 THEN NOT (TABLE behind) OR (TABLE enough)
        -- Table edges come before SQL. While they are behind, schemas may yet arrive and change what the SQL means.
        ELSE (TABLE enough) AND NOT (TABLE behind) AND NOT EXISTS (
            SELECT FROM work WHERE NOT bulk AND kind IN ('address', 'variant') AND accepted_at < now() - $7::interval
        )
    END
), oldest AS (
    SELECT id, size, lease FROM work w
    WHERE (TABLE welcome) AND NOT bulk AND naming = $1 AND sql = $2 AND (kind = 'schema') = $3 AND not_before <= now()
        AND NOT EXISTS (SELECT FROM work WHERE id = w.after OFFSET 0)
    ORDER BY id LIMIT 200 FOR UPDATE SKIP LOCKED
), smallest AS (
    SELECT id, size, lease FROM work w
    WHERE (TABLE welcome) AND NOT bulk AND naming = $1 AND sql = $2 AND (kind = 'schema') = $3 AND not_before <= now()
        AND NOT EXISTS (SELECT FROM work WHERE id = w.after OFFSET 0)
    ORDER BY size, id LIMIT 50 FOR UPDATE SKIP LOCKED
), chosen AS (
    SELECT id, lease FROM (SELECT *, sum(size) OVER (ORDER BY id) - size AS before FROM oldest) o WHERE before < $6 / 2
    UNION
    SELECT id, lease FROM (SELECT *, sum(size) OVER (ORDER BY size, id) AS upto FROM smallest) s WHERE upto <= $6 / 2
)
UPDATE work SET lease = $4, not_before = now() + $5, tries = tries + (lease IS NULL)::int
WHERE id = ANY (ARRAY(SELECT id FROM chosen)) AND (SELECT set_config('synchronous_commit', 'off', true)) IS NOT NULL
RETURNING id, id IN (SELECT id FROM chosen WHERE lease IS NOT NULL) AS abandoned

-- name: take_bulk
-- This takes one row. What is left of it goes to the back of the queue, so large rows take turns. The try is flushed to
-- disk, in case the work brings Postgres down. One binder at a time takes bulk naming, so that the naming of new events
-- waits for one bulk piece, however many binders there are.
WITH chosen AS (
    SELECT id, lease FROM work w
    WHERE bulk AND naming = $1 AND sql = $2 AND (kind = 'schema') = $3 AND not_before <= now()
        AND NOT EXISTS (SELECT FROM work WHERE id = w.after OFFSET 0)
    ORDER BY CASE WHEN $6 THEN size END, not_before, id LIMIT 1 FOR UPDATE SKIP LOCKED
)
UPDATE work SET lease = $4, not_before = now() + $5, tries = tries + (lease IS NULL)::int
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

-- name: note_behind
UPDATE binder_state SET behind_at = clock_timestamp()
