-- name: take
INSERT INTO stream_checkpoint (taken_at, topic, partition, next_offset, end_offset)
SELECT now(), * FROM unnest($1::text[], $2::integer[], $3::bigint[], $4::bigint[]) ON CONFLICT DO NOTHING

-- name: confirm
WITH confirmed AS (
    UPDATE stream_checkpoint SET stored_at = now() WHERE taken_at IN (
        SELECT taken_at FROM stream_checkpoint checkpoint LEFT JOIN consumer_offset stored USING (topic, partition)
        WHERE stored_at IS NULL GROUP BY taken_at
        HAVING bool_and(topic = $1 OR coalesce(stored.next_offset, 0) >= end_offset)
    )
    RETURNING topic, partition, next_offset
)
-- Rereading has paid off once a checkpoint further on is stored.
UPDATE stream_state SET rereads = 0 WHERE rereads > 0 AND EXISTS (
    SELECT FROM confirmed WHERE topic = $1 AND next_offset > ALL (
        SELECT next_offset FROM stream_checkpoint earlier
        WHERE earlier.topic = $1 AND earlier.partition = confirmed.partition AND stored_at IS NOT NULL
    )
)

-- name: thin
-- The first checkpoint of each hour stays, with the newest and the newest stored one, until a later one is due.
DELETE FROM stream_checkpoint
WHERE taken_at < (SELECT max(taken_at) FROM stream_checkpoint WHERE stored_at <= now() - $1::interval)
    OR taken_at NOT IN (
        SELECT min(taken_at) FROM stream_checkpoint GROUP BY date_trunc('hour', taken_at)
        UNION ALL SELECT max(taken_at) FROM stream_checkpoint GROUP BY stored_at IS NULL
    )

-- name: deletable
SELECT topic, partition, max(CASE WHEN topic = $1 THEN next_offset ELSE end_offset END) AS before_offset
FROM stream_checkpoint WHERE stored_at <= now() - $2::interval GROUP BY topic, partition
