-- name: state
SELECT url, position, finished_at, pending, outage,
    (SELECT passes FROM binder_state) AS graph_position,
    (SELECT count(*) FROM publication WHERE claim IS NOT NULL AND fingerprint IS NOT NULL
        AND reason IS DISTINCT FROM 'refused') AS published,
    EXISTS (
        SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
        WHERE d.datname = current_database() AND l.locktype = 'advisory' AND l.granted
            AND l.classid = 0 AND l.objid::bigint = $1
    ) AS running
FROM publisher_state

-- name: counts
SELECT reason, count(*) FROM publication WHERE reason IS NOT NULL GROUP BY reason ORDER BY reason

-- name: problems
SELECT p.* FROM unnest($1::text[]) wanted, LATERAL (
    SELECT source, target, reason, message FROM publication WHERE reason = wanted ORDER BY pair LIMIT $2
) p
ORDER BY p.reason, p.target, p.source
