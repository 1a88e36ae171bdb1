-- name: writers
-- A job that `defines` a table makes all of it from one query. `key` is its newest completed run.
SELECT u.asset, v.id AS variant, v.pipeline, v.namespace, v.job_name, v.job_type, run.key,
    CASE WHEN run.key IS NOT NULL THEN run.query
        WHEN NOT EXISTS (SELECT FROM run WHERE variant = v.id OFFSET 0) THEN v.kept_query END AS query,
    coalesce(run.last_time, v.kept_last_seen) AS completed,
    v.job_type IN ('MODEL', 'SNAPSHOT', 'VIEW') OR EXISTS (
        SELECT FROM sql_table t
        WHERE variant = v.id AND CASE WHEN makes THEN (SELECT asset FROM binding WHERE address = t.address) END = u.asset
        OFFSET 0
    ) AS defines
FROM unnest($1::bigint[]) wanted (asset),
    LATERAL (SELECT asset, variant FROM asset_use WHERE asset = wanted.asset AND flow IS NOT NULL OFFSET 0) u,
    LATERAL (SELECT * FROM visible_variant WHERE id = u.variant OFFSET 0) v
    LEFT JOIN LATERAL (
        SELECT * FROM (SELECT key, query, state, last_time FROM run WHERE variant = v.id ORDER BY last_time DESC LIMIT 100) r
        WHERE state = 1 LIMIT 1
    ) run ON true

-- name: statements
SELECT query FROM (SELECT query, first_time FROM run WHERE parent = $1 LIMIT 200) r
WHERE query IS NOT NULL ORDER BY first_time DESC

-- name: reads
SELECT asset FROM asset_use WHERE variant = $1 AND reads

-- name: models_reading
-- This gives each dbt model that reads one of the assets, with the table that it writes.
SELECT DISTINCT v.job, a.fqn
FROM unnest($1::bigint[]) wanted (asset),
    LATERAL (SELECT variant FROM asset_use WHERE asset = wanted.asset AND reads LIMIT 5000) u,
    LATERAL (SELECT job FROM visible_variant WHERE id = u.variant AND job_type IN ('MODEL', 'SNAPSHOT') OFFSET 0) v,
    LATERAL (SELECT asset FROM asset_use WHERE variant = u.variant AND flow IS NOT NULL OFFSET 0) written,
    LATERAL (SELECT fqn FROM visible_asset WHERE id = written.asset OFFSET 0) a

-- name: texts
SELECT (SELECT text FROM query WHERE id = wanted.id) FROM unnest($1::bigint[]) WITH ORDINALITY wanted (id, place) ORDER BY place
