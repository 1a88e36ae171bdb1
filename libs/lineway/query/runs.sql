-- The first two are parts, which the others name in braces.

-- name: fields
r.namespace, r.run_id, coalesce(v.job_name, r.mentioned_as, '') AS job_name, nullif(v.job_type, '') AS job_type,
nullif(v.engine, '') AS engine, p.fqn AS pipeline, p.namespace AS pipeline_namespace, r.shown_state AS state,
r.step_failed AS child_failed, r.retried, r.listed_at,
CASE WHEN r.state > 0 AND r.shown_state <> 'RUNNING' THEN r.last_time END AS ended_at,
CASE WHEN NOT recovered(r.failed_at, r.streaming_at) THEN r.failure END AS failure,
EXISTS (SELECT FROM run WHERE parent = r.key OFFSET 0) AS has_children, nullif(r.try_number, 0) AS try_number, r.map_index,
r.key, r.parent, r.triggered_by, r.job, r.variant, r.first_time, r.last_time

-- name: joins
-- A run names its pipeline only if that can be looked up.
LEFT JOIN LATERAL (SELECT * FROM variant WHERE id = r.variant OFFSET 0) v ON true
LEFT JOIN LATERAL (
    SELECT fqn, namespace FROM named_pipeline
    WHERE id = r.pipeline AND EXISTS (SELECT FROM visible_variant WHERE pipeline = r.pipeline OFFSET 0) OFFSET 0
) p ON true

-- name: by_keys
SELECT {fields} FROM visible_run r {joins} WHERE r.key = ANY ($1)

-- name: whole
SELECT {fields}, r.query, r.read, r.written FROM visible_run r {joins} WHERE r.key = $1

-- name: ancestors
WITH RECURSIVE line (key, height, below) AS (
    SELECT coalesce(parent, triggered_by), 1, ARRAY[key] FROM run WHERE key = $1
    UNION ALL
    SELECT (SELECT coalesce(parent, triggered_by) FROM run WHERE key = line.key), height + 1, below || key
    FROM line WHERE key <> ALL (below) AND height < $2
)
SELECT {fields} FROM line, LATERAL (SELECT * FROM visible_run WHERE key = line.key OFFSET 0) r {joins}
WHERE line.key <> ALL (line.below) ORDER BY line.height DESC

-- name: newest_children
-- This skips from job to job in the index, so that a million micro-batches cost no more than twenty.
SELECT {fields}, r.more FROM (
    SELECT child.* FROM unnest($1::bytea[]) p (key), LATERAL (
        WITH RECURSIVE jobs (job) AS (
            SELECT (SELECT job FROM run WHERE parent = p.key ORDER BY job LIMIT 1)
            UNION ALL
            SELECT (SELECT job FROM run WHERE parent = p.key AND job > jobs.job ORDER BY job LIMIT 1)
            FROM jobs WHERE job IS NOT NULL
        )
        SELECT newest.*, EXISTS (SELECT FROM run WHERE parent = p.key AND job = jobs.job OFFSET $2) AS more
        FROM jobs, LATERAL (
            SELECT * FROM visible_run WHERE parent = p.key AND job = jobs.job ORDER BY first_time DESC LIMIT $2
        ) newest
    ) child
    LIMIT $3
) r {joins}

-- name: failed_children
-- This gives up to $2 children of each run that have failed, or have a step that has, and were not retried.
SELECT {fields}, false AS more FROM (
    SELECT failed.* FROM unnest($1::bytea[]) p (key), LATERAL (
        SELECT * FROM visible_run
        WHERE parent = p.key AND (state = 3 OR child_failed) AND (shown_state = 'FAIL' OR step_failed) AND NOT retried
        ORDER BY first_time LIMIT $2
    ) failed
    LIMIT $3
) r {joins}

-- name: children
SELECT {fields} FROM (
    SELECT * FROM visible_run
    WHERE parent = $1 AND (job, first_time) <= ($2, $3) AND (job, first_time, key) < ($2, $3, $4)
    ORDER BY job DESC, first_time DESC, key DESC LIMIT $5
) r {joins}

-- name: of_pipeline
SELECT {fields} FROM (
    SELECT * FROM visible_run WHERE pipeline = $1 AND parent IS NULL AND listed_at <= $2 AND (listed_at, key) < ($2, $3)
    ORDER BY listed_at DESC, key DESC LIMIT $4
) r {joins}

-- name: of_asset
-- The newest runs belong to the variants with the newest runs.
SELECT {fields}, r.read, r.written, r.reads, r.writes FROM (
    SELECT newest.*, used.reads, used.writes FROM (
        SELECT u.variant, u.reads, u.flow IS NOT NULL AS writes FROM asset_use u, LATERAL (
            SELECT last_time, key FROM visible_run
            WHERE variant = u.variant AND last_time <= $2 AND (last_time, key) < ($2, $3)
            ORDER BY last_time DESC, key DESC LIMIT 1
        ) head
        WHERE u.asset = $1 AND (($5 AND u.reads) OR ($6 AND u.flow IS NOT NULL))
        ORDER BY head.last_time DESC, head.key DESC LIMIT $4
    ) used, LATERAL (
        SELECT * FROM visible_run WHERE variant = used.variant AND last_time <= $2 AND (last_time, key) < ($2, $3)
        ORDER BY last_time DESC, key DESC LIMIT $4
    ) newest
    ORDER BY last_time DESC, key DESC LIMIT $4
) r {joins}

-- name: uses
SELECT u.asset, a.fqn, u.reads, u.flow IS NOT NULL AS writes
FROM asset_use u, LATERAL (SELECT fqn FROM visible_asset WHERE id = u.asset OFFSET 0) a
WHERE u.variant = $1 ORDER BY a.fqn COLLATE "C"

-- name: notes
SELECT key, notes FROM run WHERE key = ANY ($1) AND notes IS NOT NULL

-- name: bindings
SELECT address, asset FROM binding WHERE address = ANY ($1)

-- name: variants_at
SELECT v.id, v.job_name, r.key, coalesce(r.query, v.kept_query) AS query
FROM variant v LEFT JOIN LATERAL (
    SELECT key, query FROM run WHERE variant = v.id AND first_time <= $2 ORDER BY first_time DESC, key DESC LIMIT 1
) r ON true
WHERE v.id = ANY ($1)

-- name: newest_of_variants
SELECT v.id, v.job_name, r.key, coalesce(r.query, v.kept_query) AS query
FROM variant v LEFT JOIN LATERAL (
    SELECT key, query FROM run WHERE variant = v.id ORDER BY last_time DESC, key DESC LIMIT 1
) r ON true
WHERE v.id = ANY ($1)

-- name: dead_letters
SELECT letter FROM dead_letter_run WHERE run = $1 ORDER BY letter LIMIT 100

-- name: failed_in_period
-- A step is listed only if its parent is not, as while a stream or a DAG goes on. The pipelines $6 confine the list.
SELECT {fields}, r.at, coalesce((
    SELECT listed_at > r.listed_at AND shown_state = 'COMPLETE' AND NOT step_failed FROM visible_run
    WHERE pipeline = r.pipeline AND parent IS NULL AND state > 0 ORDER BY listed_at DESC LIMIT 1
), false) AS succeeded_since
FROM (
    SELECT *, last_time AS at FROM visible_run f
    WHERE state > 0 AND (state > 1 OR child_failed) AND last_time > $1 AND last_time <= $3 AND (last_time, key) < ($3, $4)
        AND ($6::bigint[] IS NULL OR pipeline = ANY ($6))
        AND CASE WHEN EXISTS (
            SELECT FROM visible_run
            WHERE key = f.parent AND state > 0 AND last_time + interval '0' BETWEEN $1 AND $2
                AND (shown_state IN ('FAIL', 'ABORT') OR step_failed)
            OFFSET 0
        ) THEN false ELSE (shown_state IN ('FAIL', 'ABORT') OR step_failed) AND NOT retried END
    ORDER BY last_time DESC, key DESC LIMIT $5
) r {joins}

-- name: writing_pipelines
SELECT DISTINCT u.pipeline FROM unnest($1::bigint[]) a (id), LATERAL (
    SELECT pipeline FROM asset_use WHERE asset = a.id AND flow IS NOT NULL OFFSET 0
) u

-- name: families
-- This gives up to $2 of each run and its descendants, and for each that has succeeded, what it measured of its outputs.
SELECT root.key AS root, member.depth, member.written FROM unnest($1::bytea[]) root (key), LATERAL (
    WITH RECURSIVE family (key, depth, written) AS (
        SELECT key, 0, CASE WHEN state = 1 THEN written END FROM run WHERE key = root.key
        UNION ALL
        SELECT child.key, depth + 1, child.written FROM family, LATERAL (
            SELECT key, CASE WHEN state = 1 THEN written END AS written FROM run WHERE parent = family.key LIMIT $2
        ) child
    )
    SELECT depth, written FROM family LIMIT $2
) member
