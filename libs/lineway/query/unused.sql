-- `shown` and `readers` are parts, which the others name in braces.

-- name: shown
unnest($1::bigint[]) given (id),
LATERAL (SELECT id, fqn, kind, service FROM visible_asset WHERE id = given.id AND kind <> 'dashboard' OFFSET 0) a

-- name: readers
-- These variants read the asset `judged.id`. One that reads it only to write it again, as a MERGE does, is left out.
asset_use u, LATERAL (SELECT * FROM visible_variant WHERE id = u.variant OFFSET 0) v
WHERE u.asset = judged.id AND u.reads AND (
    u.flow IS NULL OR EXISTS (SELECT FROM asset_use WHERE variant = u.variant AND asset + 0 <> u.asset AND flow IS NOT NULL OFFSET 0)
)

-- name: next_assets
SELECT ARRAY(SELECT id FROM asset WHERE id > $1 ORDER BY id LIMIT $2)

-- name: unread
-- A view is defined once, and then its tables are read whenever it is. Events seldom tell a view from a copy, so an
-- asset counts as read if anything downstream of it is. A stream that has not ended may still read, and so may a job
-- that was declared without runs.
SELECT a.*, written.last_written, (SELECT max(v.last_seen) FROM (SELECT a.id) judged, {readers}) AS last_read
FROM {shown}, LATERAL (
    SELECT max(v.last_seen) AS last_written FROM (
        SELECT variant FROM asset_use WHERE asset = a.id AND flow IS NOT NULL OFFSET 0
    ) u, LATERAL (SELECT first_seen, last_seen FROM visible_variant WHERE id = u.variant OFFSET 0) v
    HAVING min(v.first_seen) < $3
) written
WHERE NOT EXISTS (
    WITH RECURSIVE judged (id) AS (
        SELECT a.id
        UNION
        SELECT e.target FROM judged, LATERAL (SELECT target FROM visible_edge WHERE source = judged.id AND current OFFSET 0) e
    )
    SELECT FROM judged
    WHERE EXISTS (
        SELECT FROM {readers} AND (
            v.last_seen >= $3 OR (
                EXISTS (SELECT FROM run WHERE variant = v.id AND last_time = v.last_seen AND coalesce(state, 0) = 0 OFFSET 0)
                AND NOT EXISTS (
                    SELECT FROM correction WHERE subject IN (v.job, v.pipeline) AND kind IN ('retire-job', 'retire-pipeline')
                    OFFSET 0
                )
            )
        )
        OFFSET 0
    )
    -- Nothing reports who looks at a dashboard. What is hidden from the caller may be one.
    OR NOT EXISTS (SELECT FROM visible_asset WHERE id = judged.id AND kind <> 'dashboard' OFFSET 0)
    OFFSET 0
)
LIMIT $2

-- name: traced
-- Some job reads each of these, and none of their edges leaves every column open.
SELECT a.* FROM {shown}
WHERE EXISTS (SELECT FROM asset_use WHERE asset = a.id AND reads OFFSET 0)
    AND NOT EXISTS (SELECT FROM visible_edge WHERE source = a.id AND current AND untraced = $3 OFFSET 0)
LIMIT $2
