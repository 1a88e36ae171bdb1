-- name: untold
-- The newest come first, so that a new failure does not wait behind many old problems.
SELECT asset FROM asset_state WHERE tell_at <= $1 ORDER BY tell_at DESC, asset LIMIT $2

-- name: watch_times
SELECT min(made_at) AS oldest, max(made_at) AS newest FROM watch

-- name: troubled
SELECT asset, body FROM asset_state WHERE asset = ANY ($1) AND causes <> '{}'

-- name: with_cause
SELECT ARRAY(SELECT asset FROM asset_state WHERE causes <> '{}' AND $1 = ANY (causes) ORDER BY asset)

-- name: put_off
UPDATE asset_state SET tell_at = CASE WHEN asset = ANY ($2) THEN $3::timestamptz END WHERE asset = ANY ($1)

-- name: owners
SELECT ARRAY(SELECT DISTINCT label FROM watch WHERE kind = 'owner')

-- name: watching
-- This gives each channel that watches any of the assets $1 and has not been told of the cause $2, with those assets.
-- $3 and $4 pair assets with their owners. Only watches that were made before $5 count.
SELECT c.name, c.groups, array_agg(DISTINCT watched.asset) AS assets FROM (
    SELECT channel, made_at, (SELECT asset FROM binding WHERE address = subject) FROM watch WHERE kind = 'asset'
    UNION ALL
    -- `unruled` finds the variants that a pipeline rule has moved to another pipeline since the watch was made.
    SELECT w.channel, w.made_at, u.asset FROM watch w, LATERAL (
        SELECT id FROM variant WHERE pipeline = w.subject UNION ALL SELECT id FROM variant WHERE unruled = w.subject OFFSET 0
    ) v, LATERAL (SELECT asset FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u
    WHERE w.kind = 'pipeline'
    UNION ALL
    SELECT w.channel, w.made_at, o.asset FROM unnest($3::bigint[], $4::text[]) o (asset, owner)
    JOIN watch w ON (w.kind, w.subject, w.label) = ('owner', 0, o.owner)
) watched (channel, made_at, asset) JOIN channel c ON c.name = watched.channel
WHERE (watched.asset IN (SELECT unnest($1::bigint[]))) IS TRUE AND made_at < $5
    AND NOT EXISTS (SELECT FROM incident WHERE cause = $2 AND channel = c.name)
GROUP BY c.name

-- name: open
INSERT INTO incident (cause, channel, asset, since, message) VALUES ($1, $2, $3, $4, $5)

-- name: time_clearing
-- This sets `clear_at` for each incident whose cause has gone, and unsets it for each whose cause has come back.
-- A cause that has gone without a new write may only have moved to another asset, so its clearing waits for $2.
UPDATE incident i SET clear_at = CASE
    WHEN clear_at IS NOT NULL THEN NULL
    WHEN EXISTS (SELECT FROM asset_state WHERE asset = i.asset AND last_write > coalesce(
        CASE WHEN cause LIKE 'job %' THEN i.since END, '-infinity'
    )) THEN $1::timestamptz
    ELSE $1 + $2::interval
END
WHERE (clear_at IS NOT NULL) = (cause IN (SELECT unnest(causes) FROM asset_state WHERE causes <> '{}'))

-- name: clear
WITH cleared AS (DELETE FROM incident WHERE clear_at <= $1 RETURNING channel, message, clear_at)
INSERT INTO delivery (channel, message)
SELECT channel, message || jsonb_build_object('type', 'problem.cleared', 'timestamp', clear_at) FROM cleared
