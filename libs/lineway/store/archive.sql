-- name: of_runs
-- Without MATERIALIZED, here and below, the planner would walk every chunk in order instead of using the index of runs.
WITH holding AS MATERIALIZED (SELECT position, events FROM chunk WHERE runs && $1::bigint[])
SELECT * FROM holding ORDER BY position

-- name: of_run
WITH holding AS MATERIALIZED (SELECT position FROM chunk WHERE runs @> ARRAY[$1::bigint] AND (file IS NULL OR $4))
SELECT position FROM holding WHERE position >= $2 ORDER BY position LIMIT $3

-- name: bodies
-- A chunk may have been merged since its position was read. It is then part of the next one.
SELECT position, c.arrived, parts, body, f.location, f.name, file_start, file_end, senders
FROM chunk c LEFT JOIN LATERAL (SELECT location, name FROM archive_file WHERE id = c.file OFFSET 0) f ON true
WHERE position = ANY (ARRAY(
    SELECT next.position FROM unnest($1::bigint[]) wanted,
        LATERAL (SELECT position, first_position FROM chunk WHERE position >= wanted ORDER BY position LIMIT 1) next
    WHERE coalesce(first_position, next.position) <= wanted
))
ORDER BY position

-- name: end
SELECT coalesce(max(position) + 1, 0) FROM chunk

-- name: writing
-- Lists the transactions, of those in $1 if given, that may add a chunk. Each has this lock before it takes a position.
SELECT ARRAY(
    SELECT virtualtransaction FROM pg_locks
    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND relation = 'chunk'::regclass
        AND mode = 'RowExclusiveLock' AND granted AND ($1::text[] IS NULL OR virtualtransaction = ANY ($1))
)
