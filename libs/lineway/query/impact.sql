-- name: jobs
WITH reading AS (
    SELECT u.variant, step.source AS asset, step.certain, false AS read_only
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::boolean[]) step (source, target, pipeline, certain),
        LATERAL (
            SELECT variant FROM asset_use WHERE asset = step.target AND pipeline = step.pipeline AND flow IS NOT NULL
            OFFSET 0
        ) u
    WHERE EXISTS (SELECT FROM asset_use WHERE variant = u.variant AND asset = step.source AND reads OFFSET 0)
    UNION ALL
    SELECT u.variant, affected.asset, affected.certain,
        NOT EXISTS (SELECT FROM asset_use WHERE variant = u.variant AND flow IS NOT NULL OFFSET 0)
    FROM unnest($5::bigint[], $6::boolean[]) affected (asset, certain),
        LATERAL (SELECT variant, pipeline FROM asset_use WHERE asset = affected.asset AND reads OFFSET 0) u
    WHERE NOT EXISTS (
        SELECT FROM asset_use written, LATERAL (
            SELECT FROM edge WHERE target = written.asset AND pipeline = u.pipeline AND source = affected.asset
                AND NOT waiting
            OFFSET 0
        ) made
        WHERE written.variant = u.variant AND written.flow IS NOT NULL
    )
), jobs AS (
    SELECT v.job, v.pipeline AS pipeline_id, min(v.namespace) AS namespace, min(v.job_name) AS name, max(v.last_seen) AS last_seen,
        bool_or(certain) AS certain, array_agg(DISTINCT asset) AS reads, bool_and(read_only) AS read_only
    FROM reading, LATERAL (SELECT * FROM visible_variant WHERE id = reading.variant AND last_seen >= $7 OFFSET 0) v
    GROUP BY v.job, v.pipeline
)
SELECT jobs.*, p.fqn AS pipeline, p.namespace AS pipeline_namespace, p.name AS pipeline_name
FROM jobs, LATERAL (SELECT * FROM named_pipeline WHERE id = jobs.pipeline_id OFFSET 0) p
WHERE NOT EXISTS (
    SELECT FROM correction WHERE subject IN (jobs.job, jobs.pipeline_id) AND kind IN ('retire-job', 'retire-pipeline')
    OFFSET 0
)
ORDER BY p.label COLLATE "C", jobs.name COLLATE "C", jobs.job

-- name: read
SELECT id FROM unnest($1::bigint[]) id WHERE EXISTS (SELECT FROM asset_use WHERE asset = id AND reads OFFSET 0)
