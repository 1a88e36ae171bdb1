-- Together, the first two list the units that `candidates` of changes.sql does. A unit may be listed several times, and
-- cannot have changed after the latest of its times.

-- name: written_anew
-- This takes the newest $3 variants that began in the period, and any that began with the last of them. A variant that
-- writes nothing gives a row with no target.
SELECT u.asset AS target, u.pipeline, v.first_seen AS latest
FROM (
    SELECT id, first_seen FROM variant WHERE utc(first_seen) > utc($1) AND utc(first_seen) <= utc($2)
    ORDER BY utc(first_seen) DESC FETCH FIRST ($3::integer) ROWS WITH TIES
) v LEFT JOIN LATERAL (SELECT asset, pipeline FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u ON true
ORDER BY 3 DESC, 1 DESC, 2 DESC

-- name: revised
SELECT target, pipeline, least(max(latest), $2) AS latest FROM (
    SELECT target, pipeline, greatest(
        superseded_at, coalesce(last_seen, (SELECT last_seen FROM unit WHERE target = e.target AND pipeline = e.pipeline))
    )
    FROM edge e WHERE (contested OR superseded_at IS NOT NULL) AND first_seen <= $2
) unit (target, pipeline, latest)
WHERE latest > $1 GROUP BY target, pipeline ORDER BY 3 DESC, 1 DESC, 2 DESC

-- name: switches
-- Gives the times between $3 and $4 at which a job began a run that wrote the target otherwise than its run before.
-- After `settled`, a job has only one variant, so of the many runs that may follow, only the first is read.
SELECT unit.target, unit.pipeline, ARRAY(
    SELECT DISTINCT first_time FROM (
        SELECT r.first_time, w.flow <> coalesce(lag(w.flow) OVER (PARTITION BY w.job ORDER BY r.first_time, w.id), '') AS differs
        FROM (
            SELECT v.id, v.job, u.flow, greatest($3, nth_value(v.last_seen, 2) OVER (
                PARTITION BY v.job ORDER BY v.last_seen DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
            )) AS settled
            FROM (
                SELECT variant, flow FROM asset_use
                WHERE asset = unit.target AND pipeline = unit.pipeline AND flow IS NOT NULL OFFSET 0
            ) u, LATERAL (SELECT id, job, last_seen FROM variant WHERE id = u.variant AND first_seen <= $4 OFFSET 0) v
        ) w, LATERAL (
            (SELECT first_time FROM run WHERE variant = w.id AND first_time <= $3 ORDER BY first_time DESC LIMIT 1)
            UNION ALL
            SELECT first_time FROM run WHERE variant = w.id AND first_time > $3 AND first_time <= least(w.settled, $4)
            UNION ALL
            (SELECT first_time FROM run WHERE variant = w.id AND first_time > w.settled ORDER BY first_time LIMIT 1)
        ) r
    ) runs
    WHERE differs AND first_time > $3 AND first_time <= $4 ORDER BY 1 DESC
) AS times
FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline)
