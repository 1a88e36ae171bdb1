-- The first two are parts, which the others name in braces.

-- name: stands
-- What the variant `v` did counts if it was seen since $2, until its job is retired or completes a later attempt. If
-- `g.asset` is set, that attempt must write this asset too.
(v.last_seen >= $2 AND NOT EXISTS (
    SELECT FROM correction WHERE subject IN (v.job, v.pipeline) AND kind IN ('retire-job', 'retire-pipeline') OFFSET 0
) AND NOT EXISTS (
    SELECT FROM (
        SELECT id FROM variant WHERE job = v.job AND g.asset IS NULL
        UNION ALL
        SELECT variant FROM asset_use WHERE asset = g.asset AND pipeline = v.pipeline AND flow IS NOT NULL
        OFFSET 0
    ) other, LATERAL (
        SELECT id, kept_attempts_began FROM variant WHERE id = other.id AND job + 0 = v.job AND last_seen > v.last_seen OFFSET 0
    ) later
    WHERE v.last_seen < ANY (later.kept_attempts_began) OR v.last_seen < (
        SELECT attempt_began(ROW(r.*)) FROM run r
        WHERE variant = later.id AND state = 1 AND last_time > v.last_seen AND last_time <= supersede_horizon()
        ORDER BY last_time DESC LIMIT 1
    )
))

-- name: read_by_job
ARRAY(
    SELECT DISTINCT u.asset
    FROM visible_variant own, LATERAL (SELECT asset FROM asset_use WHERE variant = own.id AND reads OFFSET 0) u
    WHERE own.job = v.job
)

-- name: near
-- This gives each variant that reads one of the assets $1, if it also writes that asset or its pipeline has a write with
-- no source.
SELECT near.id AS asset, u.pipeline, u.variant, u.columns_read, u.rewrites, v.job, v.job_name, v.first_seen, v.last_seen,
    (SELECT fqn FROM named_pipeline WHERE id = u.pipeline) AS pipeline_name,
    u.rewrites AND {stands} AS still_rewrites
FROM unnest($1::bigint[]) near (id), LATERAL (
    SELECT asset, pipeline, variant, columns_read, flow IS NOT NULL AS rewrites FROM asset_use use
    WHERE asset = near.id AND reads
        AND (flow IS NOT NULL OR EXISTS (SELECT FROM gap WHERE pipeline = use.pipeline AND kind = 'no source' OFFSET 0))
    OFFSET 0
) u, LATERAL (SELECT u.asset) g, LATERAL (SELECT * FROM visible_variant WHERE id = u.variant OFFSET 0) v
ORDER BY near.id, u.variant

-- name: sourceless
SELECT g.asset, g.pipeline, g.variant, v.job, v.job_name, v.job_type, v.engine, v.first_seen, v.last_seen, r.key, r.parent,
    ARRAY(SELECT variant FROM asset_use WHERE asset = g.asset AND pipeline = g.pipeline AND flow IS NOT NULL) AS writers
FROM unnest($1::bigint[]) wanted (pipeline),
    LATERAL (SELECT * FROM gap WHERE pipeline = wanted.pipeline AND kind = 'no source' OFFSET 0) g,
    LATERAL (SELECT * FROM visible_variant WHERE id = g.variant OFFSET 0) v
    LEFT JOIN LATERAL (SELECT key, parent FROM run WHERE variant = v.id ORDER BY last_time DESC LIMIT 1) r ON true
WHERE {stands} AND EXISTS (SELECT FROM present_asset WHERE id = g.asset OFFSET 0)
ORDER BY g.asset, g.variant

-- name: family
-- This gives the variants of each of the runs $1 and of up to $2 of its children, with when each first ran there.
SELECT head.key, r.variant, min(r.first_time) AS began, count(*) AS runs
FROM unnest($1::bytea[]) head (key), LATERAL (
    SELECT variant, first_time FROM run WHERE key = head.key
    UNION ALL
    (SELECT variant, first_time FROM run WHERE parent = head.key LIMIT $2)
) r
GROUP BY head.key, r.variant

-- name: gaps
-- This gives the gaps that may bear on the assets $1, whose names end in the words $3.
SELECT g.kind, g.detail, g.names, v.job_name, v.namespace, {read_by_job} AS reads,
    (SELECT fqn FROM named_pipeline WHERE id = g.pipeline) AS pipeline
FROM (
    SELECT found.* FROM (
        SELECT DISTINCT u.pipeline
        FROM unnest($1::bigint[]) near (id), LATERAL (SELECT pipeline FROM asset_use WHERE asset = near.id AND reads OFFSET 0) u
    ) reading, LATERAL (SELECT * FROM gap WHERE pipeline = reading.pipeline AND kind <> 'no source' OFFSET 0) found
    UNION SELECT * FROM gap WHERE words && $3 AND words <> '{{}}'
    UNION SELECT * FROM gap WHERE kind = 'unnamed source'
) g, LATERAL (SELECT * FROM visible_variant WHERE id = g.variant OFFSET 0) v
WHERE {stands} AND NOT (g.kind IN ('lookup join', 'function', 'dropped read') AND EXISTS (
    SELECT FROM correction WHERE subject IN (v.job, v.pipeline) AND kind IN ('confirm-job', 'confirm-pipeline') OFFSET 0
))
ORDER BY v.job_name COLLATE "C", g.variant, g.kind, g.detail

-- name: letters_naming
SELECT letter, names, (SELECT job_name FROM variant WHERE job = n.job LIMIT 1) FROM dead_letter_names n
WHERE words && $1 LIMIT $2

-- name: letters_by_job
-- The recursion steps from one job to the next in the index, so a job with many dead letters costs no more than any other.
WITH RECURSIVE troubled (job) AS (
    SELECT min(job) FROM dead_letter_names WHERE job >= $1
    UNION ALL
    SELECT (SELECT min(job) FROM dead_letter_names WHERE job > t.job) FROM troubled t WHERE job IS NOT NULL
)
SELECT (SELECT letter FROM dead_letter_names WHERE job = v.job LIMIT 1),
    (SELECT job_name FROM variant WHERE job = v.job LIMIT 1), {read_by_job} AS reads
FROM troubled v WHERE job IS NOT NULL

-- name: set_aside
SELECT v.job_name, v.reports, {read_by_job} AS reads, (SELECT fqn FROM named_pipeline WHERE id = v.pipeline) AS pipeline
FROM (SELECT * FROM visible_variant WHERE set_aside OFFSET 0) v, (SELECT NULL::bigint AS asset) g
WHERE {stands} ORDER BY v.job_name COLLATE "C", v.id LIMIT $1

-- name: assets_of
SELECT (SELECT asset FROM binding WHERE address = given.id) FROM unnest($1::bigint[]) given (id)

-- name: unread_sql
SELECT (SELECT fqn FROM named_pipeline WHERE id = g.pipeline) AS pipeline, v.job_name AS job,
    max(v.last_seen) AS last_seen, g.detail AS reason
FROM gap g, LATERAL (SELECT * FROM visible_variant WHERE id = g.variant OFFSET 0) v
WHERE g.kind = 'unread sql' AND {stands}
GROUP BY g.pipeline, v.job_name, g.detail ORDER BY 3 DESC, g.pipeline, v.job_name COLLATE "C", g.detail LIMIT $1
