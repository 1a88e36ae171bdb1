-- name: namespaces
-- This gives the namespaces under which events have named each of the tables $1.
SELECT near.id AS asset, ARRAY(
    SELECT DISTINCT a.namespace FROM (SELECT address FROM binding WHERE asset = near.id LIMIT $2) b,
        LATERAL (SELECT namespace FROM address WHERE id = b.address AND NOT registered OFFSET 0) a
) AS namespaces
FROM unnest($1::bigint[]) near (id)
