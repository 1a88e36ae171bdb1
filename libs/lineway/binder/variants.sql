-- name: refresh
-- A variant's times come from two index probes, however many runs it has. With no runs left, they are null.
WITH summary AS MATERIALIZED (
    SELECT wanted.id, v.job, v.pipeline, v.first_seen AS old_first_seen, v.last_seen AS old_last_seen,
        least(v.kept_first_seen, (SELECT min(first_time) FROM run WHERE variant = wanted.id)) AS first_seen,
        greatest(v.kept_last_seen, (SELECT max(last_time) FROM run WHERE variant = wanted.id)) AS last_seen,
        (SELECT reports FROM run WHERE variant = wanted.id AND v.id IS NULL LIMIT 1) AS reports
    FROM unnest($1::bigint[]) wanted (id) LEFT JOIN variant v USING (id)
), retimed AS (
    UPDATE variant SET first_seen = s.first_seen, last_seen = s.last_seen
    FROM summary s WHERE variant.id = s.id AND (s.first_seen, s.last_seen) <> (s.old_first_seen, s.old_last_seen)
)
SELECT id, job, pipeline, first_seen, last_seen, reports, (first_seen, last_seen) <> (old_first_seen, old_last_seen)
FROM summary

-- name: add
WITH pipelines AS (
    INSERT INTO pipeline SELECT * FROM unnest($2::pipeline[]) ON CONFLICT DO NOTHING
)
INSERT INTO variant (id, job, pipeline, first_seen, last_seen, namespace, job_name, job_type, engine, reports)
SELECT * FROM unnest($1::variant_row[])

-- name: drop_empty_pipelines
DELETE FROM pipeline p WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM variant WHERE pipeline = p.id OFFSET 0)

-- name: variants
SELECT id, job, pipeline, first_seen, last_seen, namespace, job_name, job_type, engine, reports
FROM variant WHERE id = ANY ($1)

-- name: drop_uses
WITH dropped AS (
    DELETE FROM asset_use WHERE variant = ANY ($1) RETURNING asset, pipeline, flow IS NOT NULL AS writes
)
SELECT asset, pipeline FROM dropped WHERE writes

-- name: bound
SELECT a.*, bound.*
FROM address a, LATERAL (
    SELECT s.id AS asset, s.waiting, s.catalog_profile
    FROM asset s WHERE s.id = (SELECT asset FROM binding WHERE address = a.id) OFFSET 0
) bound
WHERE a.id = ANY ($1)
