-- name: seen
-- With no job namespace given, a hostless address counts under any.
SELECT EXISTS (SELECT FROM address WHERE id = $1)
    OR EXISTS (SELECT FROM address WHERE $4 AND scope <> '' AND namespace = $2 AND lower(name) = lower($3))

-- name: datasets
SELECT s.kind, s.fqn, s.waiting, s.tied, a.namespace, a.name, a.scope, s.edges
FROM (
    SELECT *, (SELECT count(*) FROM edge WHERE source = asset.id) + (SELECT count(*) FROM edge WHERE target = asset.id) AS edges
    FROM asset WHERE (waiting OR tied IS NOT NULL) AND observed
    ORDER BY edges DESC, fqn LIMIT $1
) s, LATERAL (
    SELECT a.* FROM binding b JOIN address a ON a.id = b.address
    WHERE b.asset = s.id ORDER BY a.kind = s.kind DESC, a.registered, a.id LIMIT 1
) a
ORDER BY s.edges DESC, s.fqn

-- name: namespaces
SELECT DISTINCT namespace, scope FROM address WHERE kind IN ('table', 'topic') AND NOT registered

-- name: own_services
WITH unmapped AS (
    SELECT id, service FROM asset WHERE service = ANY ($1) AND kind IN ('table', 'topic') AND observed
), touching AS (
    SELECT ends.service, count(*) AS edges
    FROM edge e
    LEFT JOIN unmapped s ON s.id = e.source
    LEFT JOIN unmapped t ON t.id = e.target,
    LATERAL (VALUES (s.service), (nullif(t.service, s.service))) ends (service)
    WHERE ends.service IS NOT NULL AND EXISTS (SELECT FROM unmapped)
    GROUP BY 1
)
SELECT service AS namespace, count(*) AS assets, coalesce(min(edges), 0) AS edges,
    (array_agg(id ORDER BY id))[:20] AS sample
FROM unmapped LEFT JOIN touching USING (service)
GROUP BY service ORDER BY 3 DESC, 1 LIMIT $2
