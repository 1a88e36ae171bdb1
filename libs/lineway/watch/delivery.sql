-- name: take
-- This leases the oldest message of each channel, so a channel gets its messages in order and waits for no other.
UPDATE delivery d SET not_before = now() + $1, tries = tries + 1
FROM channel c, LATERAL (
    SELECT position FROM delivery WHERE channel = c.name AND not_before IS NOT NULL ORDER BY position LIMIT 1
) oldest
WHERE d.position = oldest.position AND d.not_before <= now() AND c.name <> ALL ($2)
RETURNING d.position, d.id, d.channel, d.message, c.kind, c.url, c.secret

-- name: failed
UPDATE delivery SET error = $2, not_before = CASE
    WHEN made_at > now() - $3::interval THEN now() + least(2 ^ least(tries - 1, 20), 300) * interval '1 second'
END
WHERE position = $1 RETURNING not_before IS NULL
