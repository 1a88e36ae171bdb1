-- name: load
SELECT generation::text, rereads, stored.*, (
    SELECT coalesce(max(end_offset), 0) FROM stream_checkpoint WHERE topic = stored.topic AND partition = stored.partition
) AS seen_end
FROM stream_state LEFT JOIN consumer_offset stored ON true

-- name: advance
-- The lock makes this wait for a repair, and then do nothing if the repair has changed the generation.
INSERT INTO consumer_offset AS old
SELECT * FROM unnest($2::consumer_offset[]) WHERE EXISTS (SELECT FROM stream_state WHERE generation = $1 FOR KEY SHARE)
ON CONFLICT (topic, partition) DO UPDATE SET next_offset = excluded.next_offset, mark = excluded.mark
WHERE excluded.next_offset > old.next_offset

-- name: add_missing
INSERT INTO consumer_offset SELECT * FROM unnest($1::consumer_offset[]) ON CONFLICT DO NOTHING

-- name: end_if_frozen
-- The API and the resolvers repair on ordinary connections. A session with a worker's name is ended if it falls silent.
SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL application_name = 'lineway worker'

-- name: lock
-- Workers lock these rows in the same order, so nobody deadlocks.
SELECT FROM consumer_offset ORDER BY topic COLLATE "C", partition FOR UPDATE

-- name: restart_topic
WITH checkpoints AS (DELETE FROM stream_checkpoint WHERE topic = $1)
UPDATE consumer_offset SET next_offset = 0, mark = 0 WHERE topic = $1

-- name: rewind
UPDATE consumer_offset SET next_offset = safe.next_offset, mark = 0
FROM (
    SELECT partition, coalesce((
        SELECT max(next_offset) FROM stream_checkpoint
        WHERE topic = $1 AND partition = stored.partition AND stored_at IS NOT NULL
    ), 0) AS next_offset
    FROM consumer_offset stored WHERE topic = $1
) safe
WHERE topic = $1 AND consumer_offset.partition = safe.partition AND consumer_offset.next_offset > safe.next_offset
RETURNING 1

-- name: next_generation
-- The writers may skip messages now, so passing the end of an earlier checkpoint would no longer prove anything.
WITH checkpoints AS (DELETE FROM stream_checkpoint WHERE stored_at IS NULL)
UPDATE stream_state SET generation = gen_random_uuid(), rereads = rereads + $1
