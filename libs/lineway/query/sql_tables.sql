-- name: with_leaves
SELECT s.id, s.fqn, a.namespace
FROM unnest($1::bigint[]) wanted (leaf),
    LATERAL (SELECT id, namespace FROM address WHERE leaf = wanted.leaf AND kind = 'table' OFFSET 0) a,
    LATERAL (SELECT id, fqn FROM visible_asset WHERE id = (SELECT asset FROM binding WHERE address = a.id) OFFSET 0) s
