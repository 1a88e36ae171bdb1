-- name: without_edges
SELECT u.asset, bool_or(u.reads) AS reads
FROM visible_variant v, LATERAL (SELECT asset, reads FROM asset_use WHERE variant = v.id OFFSET 0) u
WHERE v.pipeline = $1 AND v.first_seen <= $2 AND v.last_seen >= $3
    AND NOT EXISTS (
        SELECT FROM asset_use other, LATERAL (
            SELECT FROM edge WHERE target = other.asset AND pipeline = $1 AND source = u.asset OFFSET 0
        ) made
        WHERE other.variant = v.id AND other.flow IS NOT NULL
    )
    AND NOT EXISTS (SELECT FROM edge WHERE target = u.asset AND pipeline = $1 OFFSET 0)
    AND EXISTS (SELECT FROM visible_asset WHERE id = u.asset OFFSET 0)
GROUP BY u.asset ORDER BY u.asset
