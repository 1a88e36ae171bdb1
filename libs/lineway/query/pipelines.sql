-- The first five are parts, which the others name in braces.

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
coalesce(health.quiet_until < now(), false) AND {late} AS silent, health.retired

-- name: order
left(label, 600) COLLATE "C", id

-- name: named
-- The name holds the text $1, and comes after the cursor.
($1 = '' OR strpos(lower(label), lower($1)) > 0) AND ({order}) > (left($2, 600), $3)

-- name: filtered
-- This follows a subquery that gives pipelines in order, and stops when the page is full.
ordered, LATERAL (
    SELECT * FROM named_pipeline p WHERE id = ordered.id
        -- These two tests read a few index entries and one run, and so may spare `pipeline_health`, which reads fifty runs.
        AND (NOT $4 OR {late}) AND ($5 IS DISTINCT FROM 'FAIL' OR EXISTS (
            SELECT FROM run WHERE pipeline = p.id AND parent IS NULL AND (state = 3 OR child_failed) OFFSET 0
        ) AND (
            SELECT state = 3 OR child_failed FROM visible_run WHERE pipeline = p.id AND parent IS NULL
            ORDER BY listed_at DESC, key DESC LIMIT 1
        ))
    OFFSET 0
) p, pipeline_health(p.id) health
-- A run that has completed with a failed step counts as failed, unless its pipeline is retired.
WHERE (health.quiet_until < now() OR NOT $4) AND ($5::text IS NULL OR NOT (health.retired AND $5 = 'FAIL') AND $5 = (
    SELECT CASE WHEN coalesce(shown_state, 'COMPLETE') = 'COMPLETE' AND step_failed THEN 'FAIL' ELSE shown_state END
    FROM visible_run WHERE key = health.last_run
))
LIMIT $6

-- name: list
SELECT {fields} FROM (SELECT id FROM pipeline WHERE {named} ORDER BY {order} LIMIT (SELECT NULL::bigint)) {filtered}

-- name: list_troubled
-- This looks only at the pipelines that a stored state does not rule out.
SELECT {fields} FROM (
    SELECT p.id FROM (
        SELECT pipeline FROM pipeline_state WHERE $4 AND quiet_until < now()
        UNION SELECT pipeline FROM pipeline_state WHERE NOT $4 AND unsuccessful
        UNION SELECT unnest(pipelines) FROM pipeline_change
    ) suspect, LATERAL (SELECT id, label FROM pipeline WHERE id = suspect.pipeline OFFSET 0) p
    WHERE {named} ORDER BY {order} OFFSET 0
) {filtered}

-- name: one
SELECT {fields} FROM named_pipeline p, pipeline_health(p.id) health WHERE p.id = $1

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
