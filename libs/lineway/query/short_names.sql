-- name: assets
SELECT a.* FROM unnest($1::bigint[]) given (key), LATERAL (
    SELECT fqn, kind, service FROM visible_asset WHERE fqn_key = given.key OFFSET 0
) a

-- name: pipelines
SELECT p.* FROM unnest($1::bigint[]) given (key), LATERAL (
    SELECT fqn, namespace, name FROM named_pipeline p
    WHERE label_key = given.key AND EXISTS (SELECT FROM visible_pipeline WHERE id = p.id) OFFSET 0
) p

-- name: rival_pipelines
SELECT DISTINCT p.* FROM unnest($1::text[]) pattern, LATERAL (
    SELECT id, namespace, name FROM pipeline p WHERE lower(label) LIKE lower(pattern)
        AND EXISTS (SELECT FROM visible_variant WHERE pipeline = p.id OFFSET 0)
    OFFSET 0
) p
