-- name: next
SELECT position, arrived, events, arrived > now() - $4::interval AS recent,
    CASE WHEN parts IS NULL AND octet_length(body) < $3 THEN body END AS body
FROM chunk WHERE position >= (SELECT position FROM chunk_merging) AND position < $1 ORDER BY position LIMIT $2

-- name: merge
-- The last of the chunks takes in the others. Nothing happens if any of them is gone, merged, offloaded or locked.
WITH locked AS MATERIALIZED (
    SELECT position, arrived, first_time, last_time, events, runs FROM chunk
    WHERE position = ANY ($1) AND parts IS NULL AND body IS NOT NULL FOR UPDATE SKIP LOCKED
), whole AS (
    SELECT min(position) AS first_position, max(position) AS position, max(arrived) AS arrived,
        min(first_time) AS first_time, max(last_time) AS last_time, sum(events) AS events
    FROM locked HAVING count(*) = cardinality($1::bigint[])
), deleted AS (
    DELETE FROM chunk WHERE position = ANY ($1) AND position < (SELECT position FROM whole)
)
UPDATE chunk SET
    first_position = whole.first_position, arrived = whole.arrived, first_time = whole.first_time,
    last_time = whole.last_time, events = whole.events, runs = ARRAY(SELECT DISTINCT unnest(runs) FROM locked ORDER BY 1),
    parts = $2, body = $3
FROM whole WHERE chunk.position = whole.position
RETURNING true

-- name: advance
UPDATE chunk_merging SET position = $1 WHERE position < $1
