-- name: advance
-- Returns the two cut-offs, which are null where nothing is to be deleted.
UPDATE horizon SET events = greatest(events, now() - $1::interval), runs = greatest(runs, now() - $2::interval)
RETURNING now() - $1::interval AS events, now() - $2::interval AS runs

-- name: delete_events
WITH deleted AS (
    DELETE FROM chunk
    WHERE arrived < $1 AND position = ANY (ARRAY(SELECT position FROM chunk WHERE arrived < $1 LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING events
)
SELECT coalesce(sum(events), 0) FROM deleted

-- name: expired_files
SELECT id, location, name FROM archive_file f
WHERE verified AND arrived < (SELECT events FROM horizon)
    AND NOT EXISTS (SELECT FROM chunk WHERE position BETWEEN f.first_position AND f.last_position AND file = f.id OFFSET 0)

-- name: unused_queries
-- A run stores its query as 8 bytes of time, MessagePack's type byte, and the id, which takes 8 bytes unless it is small.
SELECT ARRAY(
    SELECT id FROM query q
    WHERE last_arrived < $1::timestamptz::date - 1 AND id NOT BETWEEN -(1::bigint << 32) AND 1::bigint << 32
        AND NOT EXISTS (SELECT FROM run WHERE substring(query FROM 10) = int8send(q.id))
        AND NOT EXISTS (SELECT FROM variant WHERE substring(kept_query FROM 10) = int8send(q.id))
    LIMIT $2
)

-- name: delete_queries
-- A writer that has used a text meanwhile has renewed its date.
WITH deleted AS (
    DELETE FROM query WHERE id = ANY (ARRAY(
        SELECT id FROM query WHERE id = ANY ($2) AND last_arrived < $1::timestamptz::date - 1 FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
)
SELECT count(*) FROM deleted

-- name: delete_analyses
-- A variant that comes and goes with each run of its job finds its analysis again if that is kept for a day. A reading
-- that takes one up while it is deleted is made again.
WITH deleted AS (
    DELETE FROM sql_analysis WHERE id = ANY (ARRAY(
        SELECT id FROM sql_analysis a
        WHERE made < now() - interval '1 day' AND NOT EXISTS (SELECT FROM sql_reading WHERE findings = a.id)
            AND NOT EXISTS (SELECT FROM sql_reading WHERE tables_named = a.id)
        LIMIT $1
    ))
    RETURNING id
)
SELECT count(*) FROM deleted
