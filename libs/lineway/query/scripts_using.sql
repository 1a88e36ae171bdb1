-- name: using
-- A variant that writes is past once its edges from the asset are superseded, or its job has since completed another
-- that uses the asset for the same outputs.
WITH used AS (
    SELECT wanted.asset, v.*, r.locations, own.assets, own.outputs,
        EXISTS (SELECT FROM run WHERE variant = v.id AND state = 1 OFFSET 0) AS completed
    FROM unnest($1::bigint[]) wanted (asset),
        LATERAL (SELECT variant FROM asset_use WHERE asset = wanted.asset OFFSET 0) u,
        LATERAL (SELECT locations FROM sql_reading WHERE variant = u.variant OFFSET 0) r,
        LATERAL (SELECT id, job, job_name, pipeline, reports, last_seen FROM visible_variant WHERE id = u.variant OFFSET 0) v,
        LATERAL (
            SELECT array_agg(asset) AS assets,
                coalesce(array_agg(asset ORDER BY asset) FILTER (WHERE flow IS NOT NULL), ARRAY[]::bigint[]) AS outputs
            FROM asset_use WHERE variant = v.id
        ) own
    WHERE NOT EXISTS (
        SELECT FROM correction WHERE subject IN (v.job, v.pipeline) AND kind IN ('retire-job', 'retire-pipeline') OFFSET 0
    ) AND (wanted.asset = ANY (own.outputs) OR (
        SELECT bool_and(e.superseded_at IS NOT NULL AND e.superseded_at <= $2) FROM unnest(own.outputs) written (asset),
            LATERAL (
                SELECT superseded_at FROM edge
                WHERE target = written.asset AND pipeline = v.pipeline AND source = wanted.asset OFFSET 0
            ) e
    ) IS NOT TRUE)
), dated AS (
    SELECT *, max(last_seen) FILTER (WHERE completed AND cardinality(outputs) > 0) OVER (PARTITION BY asset, job, outputs) AS latest
    FROM used
)
SELECT DISTINCT ON (dated.id) dated.id, job_name, (SELECT fqn FROM named_pipeline WHERE id = dated.pipeline),
    assets, outputs, reports, locations
FROM dated WHERE latest IS NULL OR last_seen >= latest ORDER BY dated.id LIMIT $3

-- name: assets
SELECT b.* FROM unnest($1::bigint[]) wanted (address),
    LATERAL (SELECT address, asset FROM binding WHERE address = wanted.address OFFSET 0) b
