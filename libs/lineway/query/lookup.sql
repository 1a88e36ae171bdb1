-- name: asset
SELECT id, fqn, kind, service FROM visible_asset WHERE fqn_key = $1 ORDER BY kind DESC, id

-- name: assets
SELECT id, fqn, kind, service FROM asset WHERE id = ANY ($1)

-- name: pipeline
SELECT id, fqn, namespace FROM named_pipeline p
WHERE label_key = $1 AND lower(fqn) = lower($2) AND namespace = coalesce($3, namespace)
    AND EXISTS (SELECT FROM visible_pipeline WHERE id = p.id)
