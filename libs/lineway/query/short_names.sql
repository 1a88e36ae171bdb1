-- name: rivals
-- These are the assets that `search.ending` would look at for some ending of the names.
SELECT a.fqn FROM (
    SELECT id FROM address WHERE leaf = ANY ($1) AND kind = 'table'
    UNION ALL
    SELECT id FROM unnest($2::text[]) pattern, LATERAL (
        SELECT id FROM address WHERE lower(name) LIKE lower(pattern) AND kind <> 'table' OFFSET 0
    ) matching
) named, LATERAL (
    SELECT fqn FROM visible_asset WHERE id = (SELECT asset FROM binding WHERE address = named.id) OFFSET 0
) a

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
