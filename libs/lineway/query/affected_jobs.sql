-- name: jobs
-- This gives the jobs behind the edges $1 to $4, those that read the assets $5, and the variants $9 that may use the assets
-- $10. $8 maps each asset's affected columns to whether that is certain; its key '' stands for all of them.
WITH reading AS (
    SELECT u.variant, step.source AS asset, step.certain, false AS read_only
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::boolean[]) step (source, target, pipeline, certain),
        LATERAL (
            SELECT variant FROM asset_use WHERE asset = step.target AND pipeline = step.pipeline AND flow IS NOT NULL
            OFFSET 0
        ) u
    WHERE EXISTS (SELECT FROM asset_use WHERE variant = u.variant AND asset = step.source AND reads OFFSET 0)
    UNION ALL
    SELECT variant, asset, false, false FROM unnest($9::bigint[], $10::bigint[]) suspected (variant, asset)
    UNION ALL
    SELECT u.variant, affected.asset, affected.certain OR named.certain IS TRUE,
        NOT EXISTS (SELECT FROM asset_use WHERE variant = u.variant AND flow IS NOT NULL OFFSET 0)
    FROM unnest($5::bigint[], $6::boolean[], $8::jsonb[]) affected (asset, certain, columns),
        LATERAL (SELECT variant, pipeline, columns_read FROM asset_use WHERE asset = affected.asset AND reads OFFSET 0) u,
        -- This is null unless the job is known to name an affected column, and then says if that is certainly affected.
        LATERAL (
            SELECT CASE WHEN u.columns_read IS NOT NULL THEN (
                SELECT bool_or(reached.value::boolean) FROM jsonb_each(affected.columns) reached, unnest(u.columns_read) name
                WHERE starts_with(lower(name) || '.', lower(reached.key) || '.')
                    OR starts_with(lower(reached.key), lower(name) || '.')
            ) END AS certain
            OFFSET 0
        ) named
    WHERE (u.columns_read IS NULL OR named.certain IS NOT NULL OR affected.columns ? '') AND NOT EXISTS (
        -- An edge says which columns a job uses, unless the job's newest write names more than it shows.
        SELECT FROM asset_use written, LATERAL (
            SELECT FROM edge e
            WHERE target = written.asset AND pipeline = u.pipeline AND source = affected.asset AND NOT waiting
                AND (named.certain IS NULL OR suppressed OR superseded_at <= supersede_horizon() OR u.variant <> coalesce(
                    e.variant, (SELECT variant FROM unit WHERE target = e.target AND pipeline = e.pipeline)
                ))
            OFFSET 0
        ) made
        WHERE written.variant = u.variant AND written.flow IS NOT NULL
    )
), jobs AS (
    SELECT v.job, v.pipeline AS pipeline_id, min(v.id) AS variant, max(v.last_seen) AS last_seen,
        bool_or(certain) AS certain, array_agg(DISTINCT asset) AS reads, bool_and(read_only) AS read_only
    FROM reading, LATERAL (SELECT * FROM visible_variant WHERE id = reading.variant AND last_seen >= $7 OFFSET 0) v
    GROUP BY v.job, v.pipeline
)
SELECT jobs.*, v.namespace, v.job_name AS name, v.job_type,
    p.fqn AS pipeline, p.namespace AS pipeline_namespace, p.name AS pipeline_name
FROM jobs, LATERAL (SELECT namespace, job_name, job_type FROM variant WHERE id = jobs.variant OFFSET 0) v,
    LATERAL (SELECT * FROM named_pipeline WHERE id = jobs.pipeline_id OFFSET 0) p
WHERE NOT EXISTS (
    SELECT FROM correction WHERE subject IN (jobs.job, jobs.pipeline_id) AND kind IN ('retire-job', 'retire-pipeline')
    OFFSET 0
)
ORDER BY p.label COLLATE "C", v.job_name COLLATE "C", jobs.job
