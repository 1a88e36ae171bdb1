-- name: recently_dated
SELECT e.* FROM unnest($1::bigint[], $2::timestamptz[]) wanted (unit, since),
    LATERAL (SELECT * FROM job_edge WHERE unit = wanted.unit AND latest_date >= wanted.since OFFSET 0) e

-- name: touched
SELECT * FROM job_edge WHERE id = ANY ($1)

-- name: replaceable
-- This finds the edges that were last seen before some recently completed attempt of their job began. A variant with
-- very many recent runs is taken to have begun one at any time.
SELECT e.* FROM (
    SELECT w.unit, w.job, max(greatest(recent.began, kept.began)) AS began
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::timestamptz[]) w (unit, job, variant, since), LATERAL (
        SELECT CASE WHEN count(*) < 100 THEN max(began) ELSE 'infinity' END AS began FROM (
            SELECT attempt_began(r) AS began FROM run r WHERE variant = w.variant AND state = 1 AND last_time >= w.since
            ORDER BY last_time LIMIT 100
        ) runs
    ) recent, LATERAL (
        SELECT max(began) AS began FROM variant v, unnest(v.kept_attempts_began) began WHERE v.id = w.variant
    ) kept
    GROUP BY w.unit, w.job
) attempt, LATERAL (
    SELECT * FROM job_edge WHERE unit = attempt.unit AND job = attempt.job AND unreplaced_since < attempt.began
    ORDER BY unreplaced_since OFFSET 0
) e

-- name: outermost
-- This gives the first and the last job edge of each shape. The recursion steps from one shape to the next in the index.
WITH RECURSIVE shapes (edge, shape) AS (
    SELECT edge, (SELECT shape FROM job_edge WHERE edge = wanted.edge ORDER BY 1 LIMIT 1) FROM unnest($1::bigint[]) wanted (edge)
    UNION ALL
    SELECT edge, (SELECT shape FROM job_edge WHERE edge = s.edge AND shape > s.shape ORDER BY 1 LIMIT 1)
    FROM shapes s WHERE shape IS NOT NULL
)
SELECT e.* FROM shapes s, LATERAL (
    (SELECT * FROM job_edge WHERE edge = s.edge AND shape = s.shape ORDER BY first_seen LIMIT 1)
    UNION
    (SELECT * FROM job_edge WHERE edge = s.edge AND shape = s.shape ORDER BY last_seen DESC, variant DESC LIMIT 1)
) e
WHERE s.shape IS NOT NULL
