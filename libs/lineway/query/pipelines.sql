-- The first three are parts, which the others name in braces.

-- name: late
-- The pipeline has started no run for longer than one of its last three gaps. This rules most out from four index entries.
EXISTS (
    SELECT FROM (
        SELECT array_agg(listed_at) AS began FROM (
            SELECT listed_at FROM run WHERE pipeline = p.id AND parent IS NULL AND run_id IS NOT NULL
            ORDER BY listed_at DESC LIMIT 4
        ) newest
    ) last
    WHERE now() - began[1] > least(began[1] - began[2], began[2] - began[3], began[3] - began[4])
)

-- name: fields
p.id, p.label, p.fqn, p.namespace, p.name, health.last_seen, health.last_run, health.usual_gap AS usual_gap_seconds,
health.silent AND {late} AS silent, health.retired

-- name: health
-- The 90th percentile gap allows for pipelines that rest at weekends. Any event, even a stream's progress, ends a silence.
LATERAL (
    SELECT seen.last_seen, seen.retired, recent.last_run, recent.gaps[1] AS usual_gap,
        recent.gaps IS NOT NULL AND NOT seen.retired
            AND date_part('epoch', now() - seen.last_seen) > greatest(2 * recent.gaps[1], 1.5 * recent.gaps[2], 600)
            AS silent
    FROM (
        SELECT max(last_seen) AS last_seen,
            EXISTS (SELECT FROM correction WHERE subject = p.id AND kind = 'retire-pipeline') OR bool_and(
                unruled IS NOT NULL AND EXISTS (SELECT FROM correction WHERE subject = unruled AND kind = 'retire-pipeline')
            ) AS retired
        FROM visible_variant WHERE pipeline = p.id
    ) seen, (
        SELECT (array_agg(key))[1] AS last_run,
            CASE WHEN count(gap) >= 3 THEN percentile_disc(ARRAY[0.5, 0.9]) WITHIN GROUP (ORDER BY gap) END AS gaps
        FROM (
            SELECT key, nullif(date_part('epoch', lag(listed_at) OVER (ORDER BY listed_at DESC) - listed_at), 0) AS gap
            FROM (
                SELECT key, listed_at FROM visible_run WHERE pipeline = p.id AND parent IS NULL ORDER BY listed_at DESC, key DESC LIMIT 50
            ) newest
        ) spaced
    ) recent
    WHERE seen.last_seen IS NOT NULL OFFSET 0
) health

-- name: list
SELECT {fields}
FROM (
    -- A pipeline that is hidden from the caller has no label.
    SELECT * FROM named_pipeline p
    WHERE label <> '' AND ($1 = '' OR strpos(lower(label), lower($1)) > 0) AND (label COLLATE "C", id) > ($2, $3) AND (NOT $4 OR {late})
        -- These two tests read a small index and one run, and so spare most pipelines `health`, which reads fifty runs.
        AND ($5 IS DISTINCT FROM 'FAIL' OR EXISTS (
            SELECT FROM run WHERE pipeline = p.id AND parent IS NULL AND (state = 3 OR child_failed) OFFSET 0
        ) AND (
            SELECT state = 3 OR child_failed FROM visible_run WHERE pipeline = p.id AND parent IS NULL
            ORDER BY listed_at DESC, key DESC LIMIT 1
        ))
    ORDER BY label COLLATE "C", id OFFSET 0
) p, {health}
-- A run that has completed with a failed step counts as failed, unless its pipeline is retired.
WHERE (health.silent OR NOT $4) AND ($5::text IS NULL OR NOT (health.retired AND $5 = 'FAIL') AND $5 = (
    SELECT CASE WHEN coalesce(shown_state, 'COMPLETE') = 'COMPLETE' AND step_failed THEN 'FAIL' ELSE shown_state END
    FROM visible_run WHERE key = health.last_run
))
LIMIT $6

-- name: one
SELECT {fields} FROM named_pipeline p, {health} WHERE p.id = $1

-- name: jobs
SELECT * FROM (
    SELECT DISTINCT ON (job) job, namespace, job_name AS name, nullif(job_type, '') AS type, nullif(engine, '') AS engine, last_seen
    FROM visible_variant WHERE pipeline = $1 ORDER BY job, last_seen DESC, id
) newest
ORDER BY name COLLATE "C", job LIMIT $2

-- name: assets
SELECT a.fqn
FROM (
    SELECT DISTINCT u.asset FROM visible_variant v, LATERAL (
        SELECT asset FROM asset_use WHERE variant = v.id AND CASE WHEN $2 THEN reads ELSE flow IS NOT NULL END OFFSET 0
    ) u
    WHERE v.pipeline = $1
) used, LATERAL (SELECT fqn FROM visible_asset WHERE id = used.asset OFFSET 0) a
ORDER BY a.fqn COLLATE "C" LIMIT $3
