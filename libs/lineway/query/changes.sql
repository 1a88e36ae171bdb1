-- name: candidates
-- An edge or column edge appears with a variant, and goes or comes back only where there is a contest or a retirement.
SELECT * FROM (
    SELECT u.asset, u.pipeline
    FROM variant v, LATERAL (SELECT asset, pipeline FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u
    WHERE v.first_seen > $1 AND v.first_seen <= $2
    UNION
    SELECT target, pipeline FROM edge
    WHERE (contested OR superseded_at IS NOT NULL) AND first_seen <= $2 AND greatest(last_seen, superseded_at) > $1
) unit (target, pipeline)
WHERE (target, pipeline) > ($3, $4) ORDER BY target, pipeline LIMIT $5
