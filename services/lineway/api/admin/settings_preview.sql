-- name: assets
SELECT id, fqn, waiting FROM asset WHERE id = ANY ($1) AND observed

-- name: pipelines
-- This gives each pipeline as it is called before any rule.
SELECT DISTINCT p.namespace, coalesce(placed.name, p.name) AS name
FROM visible_variant v JOIN pipeline p ON p.id = v.pipeline LEFT JOIN placement placed ON placed.id = v.placement
