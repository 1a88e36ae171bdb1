-- name: end_of_page
SELECT max(subject) FROM (SELECT subject FROM observation WHERE subject > $1 ORDER BY subject LIMIT $2) page

-- name: lock
-- A run's own rows are those of its jobs, $5, that begin or end within its times. Writers lock rows in the same order.
SELECT ctid AS place FROM observation
WHERE subject > $1 AND subject <= $2
    AND (namespace = $3 OR token = $4 OR job = ANY ($5) AND (first_seen BETWEEN $6 AND $7 OR last_seen BETWEEN $6 AND $7))
ORDER BY subject, location, role, version, namespace, job, token, profile, ahead FOR UPDATE

-- name: set_aside
-- A row that reaches outside a run's times, $3 to $4, shrinks to that end. Returns the addresses of all the rows.
WITH copies AS (
    INSERT INTO retracted_observation (retraction, observation)
    SELECT $1, to_jsonb(o) FROM observation o WHERE ctid = ANY ($2)
), shrunk AS (
    UPDATE observation SET
        first_seen = CASE WHEN first_seen < $3 THEN first_seen ELSE last_seen END,
        last_seen = CASE WHEN first_seen < $3 THEN first_seen ELSE last_seen END
    WHERE ctid = ANY ($2) AND (first_seen < $3 OR last_seen > $4)
    RETURNING subject, location
), deleted AS (
    DELETE FROM observation WHERE ctid = ANY ($2) AND (first_seen < $3 OR last_seen > $4) IS NOT TRUE
    RETURNING subject, location
)
SELECT array_remove(ARRAY(SELECT DISTINCT unnest(ARRAY[subject, location]) FROM (TABLE shrunk UNION ALL TABLE deleted) changed), 0)

-- name: other_runs
-- This looks at $2 runs after the key $1, and lists at most $3 of the jobs $5 that ran while the rows were being seen.
-- A negative job is Spark's placeholder, which the runs that used it do not show, so then any run of the time counts.
WITH span AS (
    SELECT min((observation ->> 'first_seen')::timestamptz) AS first_seen, max((observation ->> 'last_seen')::timestamptz) AS last_seen
    FROM retracted_observation WHERE retraction = $4
), scanned AS MATERIALIZED (
    SELECT key, job, first_time, last_time, run_id FROM run
    WHERE key > $1 AND (SELECT first_seen FROM span) IS NOT NULL ORDER BY key LIMIT $2
), found AS (
    SELECT ARRAY(
        SELECT key FROM scanned, span
        WHERE (job = ANY ($5) OR 0 > ANY ($5::bigint[])) AND run_id IS NOT NULL AND first_time <= last_seen AND last_time >= first_seen
        ORDER BY key LIMIT $3
    ) AS keys
)
SELECT keys, coalesce(keys[$3], (SELECT key FROM scanned ORDER BY key DESC LIMIT 1)) AS cursor FROM found

-- name: name_again
SELECT enqueue($2, true, array_remove(ARRAY(
    SELECT DISTINCT unnest(ARRAY[observation ->> 'subject', observation ->> 'location'])::bigint
    FROM retracted_observation WHERE retraction = $1
), 0), '{}', '{}', '{}', '{}')
