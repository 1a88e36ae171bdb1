-- name: find
-- This gives the reports, and their size, of each variant that is new, stale ($2) or set aside.
SELECT found.*, (SELECT settings_version FROM binder_state),
    (SELECT sum(octet_length(body)) FROM content WHERE id = ANY (reports) AND reports IS NOT NULL) AS bytes,
    CASE WHEN reports IS NOT NULL THEN (
        SELECT octet_length(body) FROM sql_analysis WHERE id = (SELECT findings FROM sql_reading WHERE variant = found.id)
    ) END AS findings_bytes
FROM (
    SELECT wanted.id, coalesce(v.job, r.job) AS job, v.pipeline, v.id IS NOT NULL AS stored, v.set_aside IS TRUE AS set_aside,
        v.moving IS TRUE AS moving, r.placement,
        CASE WHEN v.id IS NULL THEN r.reports WHEN wanted.stale OR v.set_aside THEN v.reports END AS reports
    FROM unnest($1::bigint[], $2::boolean[]) wanted (id, stale)
    LEFT JOIN LATERAL (SELECT * FROM variant WHERE id = wanted.id OFFSET 0) v ON true
    LEFT JOIN LATERAL (SELECT job, reports, placement FROM run WHERE variant = wanted.id AND v.id IS NULL LIMIT 1) r ON true
    OFFSET 0
) found
WHERE job IS NOT NULL

-- name: being_added
-- Of the variants $1, which `find` did not find, this gives those that another binder may be adding. Until that binder
-- commits, others still see the rows that it has leased, and from then on they see the variant.
SELECT ARRAY(
    SELECT id FROM variant WHERE id = ANY ($1)
    UNION (SELECT unnest(ids) FROM work WHERE lease IS NOT NULL AND kind IN ('variant', 'flow') INTERSECT SELECT unnest($1))
)

-- name: sizes
SELECT id, octet_length(body) AS bytes FROM content WHERE id = ANY ($1)

-- name: refresh
-- This dates each variant by index probes, however many runs it has; $3 says whether its runs have changed. It returns
-- the variants that are new, gone or stored, and the units whose edges may have changed. Rows are updated by `ctid`,
-- which saves a second index lookup and leaves the planner no other way to them.
WITH summary AS MATERIALIZED (
    SELECT wanted.*, v.ctid AS row, v.pipeline, v.set_aside, v.first_seen AS old_first_seen, v.last_seen AS old_last_seen,
        CASE
            WHEN since > v.first_seen THEN v.first_seen
            ELSE least(v.kept_first_seen, (SELECT first_time FROM run WHERE variant = wanted.id ORDER BY 1 LIMIT 1))
        END AS first_seen,
        greatest(v.kept_last_seen, (
            SELECT last_time FROM run WHERE variant = wanted.id AND last_time IS NOT NULL ORDER BY 1 DESC LIMIT 1
        )) AS last_seen
    FROM unnest($1::bigint[], $2::timestamptz[], $3::boolean[], $5::bigint[]) wanted (id, since, ran, job)
    LEFT JOIN LATERAL (SELECT ctid, * FROM variant WHERE id = wanted.id OFFSET 0) v ON true
), deletion AS MATERIALIZED (
    SELECT coalesce(max(made_at), '-infinity') AS latest FROM correction WHERE kind IN ('delete-asset', 'delete-pipeline')
), retimed AS MATERIALIZED (
    -- After a deletion, a variant's history begins with its first run since. The changed runs may be or have been that one.
    SELECT s.*, coalesce(first_seen = old_first_seen AND past_deletions, false) AS same_beginning
    FROM summary s, deletion, LATERAL (
        SELECT first_seen > latest OR least(last_seen, old_last_seen) > latest AND EXISTS (
            SELECT FROM run WHERE variant = s.id AND first_time > latest AND first_time < since OFFSET 0
        ) OFFSET 0
    ) runs (past_deletions)
    WHERE ran AND row IS NOT NULL
        AND ((first_seen, last_seen) IS DISTINCT FROM (old_first_seen, old_last_seen) OR NOT past_deletions)
), variants AS (
    UPDATE variant SET first_seen = r.first_seen, last_seen = r.last_seen FROM retimed r
    WHERE variant.ctid = r.row AND r.last_seen IS NOT NULL
), written AS MATERIALIZED (
    SELECT r.*, u.asset, u.dated, u.ctid AS use_row, (
        SELECT ctid FROM unit WHERE target = u.asset AND pipeline = r.pipeline AND variant = r.id AND steady
            AND r.same_beginning AND r.last_seen > r.old_last_seen
    ) AS steady_row
    FROM retimed r, LATERAL (SELECT ctid, asset, dated FROM asset_use WHERE variant = r.id AND flow IS NOT NULL OFFSET 0) u
), shortcut AS (
    -- Most runs only repeat the newest write of a steady unit, and then its edges need no deriving.
    UPDATE unit SET last_seen = w.last_seen FROM written w WHERE unit.ctid = w.steady_row
), undated AS (
    UPDATE asset_use SET dated = 'infinity' FROM written w WHERE asset_use.ctid = w.use_row AND w.dated < 'infinity'
)
SELECT CASE WHEN row IS NULL THEN 'new' WHEN ran AND last_seen IS NULL THEN 'gone' ELSE 'stored' END AS outcome,
    id, NULL::bigint AS target, pipeline, since, least(first_seen, old_first_seen) AS first_seen, last_seen
FROM summary WHERE CASE WHEN row IS NULL THEN last_seen IS NOT NULL ELSE last_seen IS NULL OR id = ANY ($4) END
UNION ALL
SELECT 'unit', NULL, asset, pipeline,
    CASE
        WHEN same_beginning AND last_seen IS NOT NULL THEN least(since, greatest(last_seen, old_last_seen))
        ELSE least(since, first_seen, old_first_seen)
    END, NULL, NULL
FROM written WHERE steady_row IS NULL
UNION ALL
-- Any run of a job can move the start of an attempt, and with it what the job has superseded since.
SELECT 'unit', NULL, c.target, c.pipeline, s.since, NULL, NULL
FROM (
    SELECT job, min(CASE WHEN last_seen IS NULL THEN least(since, old_first_seen) ELSE since END) AS since
    FROM summary WHERE ran GROUP BY job
) s, LATERAL (SELECT target, pipeline FROM contest WHERE job = s.job AND last_seen >= s.since OFFSET 0) c

-- name: drop_empty_pipelines
DELETE FROM pipeline p WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM variant WHERE pipeline = p.id OFFSET 0)
