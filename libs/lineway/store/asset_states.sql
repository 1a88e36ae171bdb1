-- name: stored
SELECT a.id AS asset, s.body, s.tell_at,
    coalesce(s.valid_until > $2 AND s.mark = (SELECT mark FROM activity_mark(a.id, s.jobs)), false) AS current
FROM unnest($1::bigint[]) a (id) LEFT JOIN LATERAL (SELECT * FROM asset_state WHERE asset = a.id OFFSET 0) s ON true

-- name: upstream
-- `edge` is read for speed, by the conditions of `visible_edge`.
WITH RECURSIVE reached (asset) AS (
    SELECT unnest($1::bigint[])
    UNION
    SELECT next.* FROM reached, LATERAL (
        SELECT source FROM edge WHERE target = asset AND NOT waiting AND NOT suppressed
            AND (superseded_at IS NULL OR superseded_at > supersede_horizon()) OFFSET 0
    ) next
)
SELECT asset, ARRAY(
    SELECT source FROM edge WHERE target = asset AND NOT waiting AND NOT suppressed
        AND (superseded_at IS NULL OR superseded_at > supersede_horizon())
) AS neighbours
FROM reached LIMIT $2

-- name: downstream
WITH RECURSIVE reached (asset) AS (
    SELECT unnest($1::bigint[])
    UNION
    SELECT next.* FROM reached, LATERAL (
        SELECT target FROM edge WHERE source = asset AND NOT waiting AND NOT suppressed
            AND (superseded_at IS NULL OR superseded_at > supersede_horizon()) OFFSET 0
    ) next
)
SELECT asset FROM reached LIMIT $2

-- name: near_runs
-- A failed run can only bear on what its own pipeline writes.
SELECT ARRAY(
    SELECT DISTINCT u.asset
    FROM (SELECT DISTINCT pipeline FROM run WHERE key = ANY ($1)) r,
        LATERAL (SELECT id FROM variant WHERE pipeline = r.pipeline ORDER BY last_seen DESC LIMIT 5000) v,
        LATERAL (SELECT asset FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u
)

-- name: schema_changed
SELECT ARRAY(SELECT asset FROM asset_state WHERE schema_changed_at > $1)
