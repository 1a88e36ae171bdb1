-- name: has_work
SELECT EXISTS (SELECT FROM feed WHERE type = 'run.failed' AND position > s.position)
    OR EXISTS (SELECT FROM asset_state WHERE valid_until <= $1) OR EXISTS (SELECT FROM asset_state WHERE tell_at <= $1)
    OR EXISTS (SELECT FROM incident)
    OR $2 AND (round_asset > 0 OR round_passes <> (SELECT passes FROM binder_state))
    OR s.watches <> coalesce((SELECT max(id) FROM watch), 0)
FROM watcher_state s

-- name: lock
SELECT *, (SELECT passes FROM binder_state), coalesce((SELECT max(id) FROM watch), 0) AS newest_watch
FROM watcher_state FOR UPDATE SKIP LOCKED

-- name: failures
-- A failure is followed up once the binder has done the work that came with it.
SELECT position, run FROM (
    SELECT *, bool_and(at <= now() - $2::interval) OVER (ORDER BY position) AS bound
    FROM (SELECT position, run, at FROM feed WHERE type = 'run.failed' AND position > $1 ORDER BY position LIMIT 200) next
) failures WHERE bound ORDER BY position

-- name: urgent
SELECT ARRAY(
    (SELECT asset FROM asset_state WHERE valid_until <= $1 ORDER BY valid_until LIMIT $2)
    UNION (SELECT asset FROM asset_state WHERE tell_at <= $1 ORDER BY tell_at DESC, asset LIMIT $2)
    UNION SELECT asset FROM asset_state WHERE causes <> '{}' AND causes && ARRAY(SELECT DISTINCT cause FROM incident)
)

-- name: outdate
-- No real mark is 0, so the states that the failed runs $2 bear on are worked out again.
UPDATE asset_state SET mark = 0 WHERE asset = ANY ($1) AND jobs && ARRAY(
    SELECT (SELECT job FROM variant WHERE id = r.variant) FROM run r WHERE key = ANY ($2)
)

-- name: tell_again
-- A problem that is due within $2 is still settling, and keeps its time.
UPDATE asset_state SET tell_at = $1 WHERE causes <> '{}' AND (tell_at IS NULL OR tell_at > $1::timestamptz + $2::interval)

-- name: next_assets
SELECT ARRAY(SELECT id FROM asset WHERE id > $1 ORDER BY id LIMIT $2)

-- name: forget_gone
DELETE FROM asset_state s
WHERE asset > $1 AND asset <= $2 AND NOT EXISTS (SELECT FROM asset WHERE id = s.asset OFFSET 0)

-- name: save
UPDATE watcher_state SET (position, watches, round_asset, round_passes) = ($1, $2, $3, $4)
WHERE (position, watches, round_asset, round_passes) <> ($1, $2, $3, $4)
