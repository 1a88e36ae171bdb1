-- name: asset
SELECT id, fqn, kind, service FROM visible_asset WHERE fqn_key = $1 ORDER BY kind DESC, id

-- name: assets_named
SELECT a.* FROM unnest($1::bigint[]) given (key), LATERAL (
    SELECT id, fqn, kind, service FROM visible_asset WHERE fqn_key = given.key OFFSET 0
) a

-- name: assets
SELECT id, fqn, kind, service FROM asset WHERE id = ANY ($1)

-- name: pipeline
SELECT id, fqn, namespace FROM named_pipeline p
WHERE label_key = $1 AND lower(fqn) = lower($2) AND namespace = coalesce($3, namespace)
    AND EXISTS (SELECT FROM visible_pipeline WHERE id = p.id)

-- name: former_asset
SELECT id, fqn, kind, service FROM visible_asset WHERE id = (
    SELECT today FROM former_name_today WHERE name_key = $1 AND NOT is_pipeline AND lower(name) = lower($2)
    ORDER BY name = $2 DESC, version DESC LIMIT 1
)

-- name: renamed_asset
-- An asset that was split has several successors.
SELECT id, fqn, kind, service FROM visible_asset WHERE id = ANY (ARRAY(
    SELECT (SELECT asset FROM binding WHERE address = e.address) FROM earlier_name e
    WHERE name_key = $1 AND lower(name) = lower($2)
))
ORDER BY fqn

-- name: former_pipeline
SELECT id, fqn, namespace FROM named_pipeline p
WHERE EXISTS (SELECT FROM visible_pipeline WHERE id = p.id) AND id = ANY (ARRAY(
    SELECT today FROM former_name_today f JOIN named_pipeline renamed ON renamed.id = today
    WHERE name_key = $1 AND is_pipeline AND lower(left(renamed.fqn, -length(renamed.label)) || f.name) = lower($2)
))

-- name: ruled_pipeline
-- This finds a pipeline by a name that one of `pipelineRules` has replaced.
SELECT id, fqn, namespace FROM named_pipeline
WHERE id = ANY (ARRAY(
    SELECT v.pipeline FROM placement placed, LATERAL (
        SELECT pipeline FROM visible_variant WHERE unruled = placed.unruled LIMIT 1
    ) v
    WHERE label_key = $1 AND ruled_name IS NOT NULL AND namespace = coalesce($2, namespace)
))
