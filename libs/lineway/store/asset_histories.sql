-- name: writes
-- This gives each asset's newest $2 writes since its time in $3. What a retired job or pipeline wrote is not expected again.
SELECT a.id AS asset, r.* FROM unnest($1::bigint[], $3::timestamptz[]) a (id, since), LATERAL (
    SELECT newest.*, v.job FROM (
        SELECT v.* FROM asset_use u, LATERAL (SELECT id, job, last_seen FROM variant WHERE id = u.variant OFFSET 0) v
        WHERE u.asset = a.id AND u.flow IS NOT NULL AND v.last_seen >= a.since AND NOT EXISTS (
            SELECT FROM correction
            WHERE subject IN (v.job, u.pipeline) AND kind IN ('retire-job', 'retire-pipeline') AND made_at >= v.last_seen
            OFFSET 0
        )
        ORDER BY v.last_seen DESC LIMIT $2
    ) v, LATERAL (
        SELECT key, parent, shown_state, first_time, last_time, streaming_at, written AS measures FROM visible_run
        WHERE variant = v.id AND last_time BETWEEN a.since AND supersede_horizon() ORDER BY last_time DESC LIMIT $2
    ) newest
    ORDER BY last_time DESC, key DESC LIMIT $2
) r
ORDER BY r.last_time, r.key

-- name: lines
-- This gives each of the runs with its ancestors, lowest first.
WITH RECURSIVE line AS (
    SELECT key AS start, 0 AS height, key, parent, variant, application FROM run WHERE key = ANY ($1)
    UNION ALL
    SELECT start, height + 1, r.* FROM line, LATERAL (
        SELECT key, parent, variant, application FROM run WHERE key = line.parent OFFSET 0
    ) r
    WHERE height < 8
)
SELECT line.*, (SELECT job FROM variant WHERE id = line.variant) FROM line ORDER BY height

-- name: endings
-- This gives each job's last ended run, among those that name no output. A run that has a failed step leaves it to that
-- step to say what is stale, unless it is a Spark application, which stops there.
SELECT j.id AS job, r.* FROM unnest($1::bigint[]) j (id), LATERAL (
    SELECT ended.* FROM (SELECT id FROM variant WHERE job = j.id ORDER BY last_seen DESC LIMIT 10) v, LATERAL (
        SELECT key, parent, shown_state, first_time, last_time, streaming_at, NULL::bytea AS measures,
            child_failed AND application IS NOT TRUE AS left_to_steps
        FROM visible_run WHERE variant = v.id AND last_time <= supersede_horizon() AND state > 0
        ORDER BY last_time DESC LIMIT 1
    ) ended
    WHERE NOT EXISTS (SELECT FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0)
    ORDER BY last_time DESC LIMIT 1
) r
WHERE r.left_to_steps IS NOT TRUE

-- name: checks
SELECT DISTINCT ON (a.id, v.job) a.id AS asset, v.job, r.*
FROM unnest($1::bigint[]) a (id), LATERAL (SELECT variant FROM asset_check WHERE asset = a.id OFFSET 0) c,
    LATERAL (SELECT job FROM variant WHERE id = c.variant OFFSET 0) v, LATERAL (
        SELECT key, parent, shown_state, first_time, last_time, streaming_at, read AS measures FROM visible_run
        WHERE variant = c.variant AND last_time <= supersede_horizon() ORDER BY last_time DESC LIMIT 2
    ) r
WHERE r.measures IS NOT NULL AND NOT EXISTS (
    SELECT FROM correction WHERE subject = v.job AND kind = 'retire-job' AND made_at >= r.last_time OFFSET 0
)
ORDER BY a.id, v.job, r.last_time DESC

-- name: bindings
SELECT address, asset FROM binding WHERE address = ANY ($1)

-- name: deadlines
SELECT b.asset, d.body FROM deadline d, LATERAL (SELECT asset FROM binding WHERE address = d.address OFFSET 0) b
WHERE b.asset = ANY ($1) ORDER BY d.address
