-- name: of_assets
-- Jobs count as one if they gave the same profiles in the same order, and went from one to the next in the same hour.
-- So a table with many readers gives few rows.
WITH numbered AS (
    SELECT b.asset, o.*, row_number() OVER (PARTITION BY b.asset, o.job, o.role ORDER BY o.last_seen, o.profile) AS place
    FROM binding b, LATERAL (
        SELECT role, job, profile, ahead, first_seen, last_seen FROM observation
        WHERE subject = b.address AND profile + 0 <> 0 OFFSET 0
    ) o
    WHERE b.asset = ANY ($1)
), alike AS (
    SELECT asset, role, profile, ahead, first_seen, last_seen, CASE
        WHEN job = 0 THEN 0 ELSE bit_xor(hashint8extended(
            profile, CASE WHEN place > 1 THEN floor(date_part('epoch', first_seen) / 3600)::bigint * 1000 + place ELSE 0 END
        )) OVER (PARTITION BY asset, job, role)
    END AS job
    FROM numbered
), said AS (
    SELECT asset, role, job, profile, min(first_seen) AS first_seen, max(last_seen) AS last_seen, NULL::boolean AS dropped
    FROM alike GROUP BY asset, job, profile, role, ahead
    UNION ALL
    SELECT b.asset, h.role, 0, h.profile, h.first_seen, h.last_seen, h.dropped
    FROM binding b, LATERAL (SELECT * FROM catalog_history WHERE subject = b.address OFFSET 0) h
    WHERE b.asset = ANY ($1)
)
SELECT asset AS subject, role, job, profile, first_seen, last_seen, dropped, (SELECT body FROM content WHERE id = profile)
FROM said

-- name: of_jobs
SELECT subject, role, job, profile, first_seen, last_seen, (SELECT body FROM content WHERE id = profile)
FROM observation WHERE subject = ANY ($1)

-- name: results
SELECT b.asset, t.variant, v.job, v.first_seen, v.last_seen, t.result AS profile, c.body
FROM binding b,
    LATERAL (SELECT variant, result FROM sql_table WHERE address = b.address AND makes OFFSET 0) t,
    LATERAL (SELECT job, first_seen, last_seen FROM variant WHERE id = t.variant OFFSET 0) v,
    LATERAL (SELECT body FROM content WHERE id = t.result OFFSET 0) c
WHERE b.asset = ANY ($1)

-- name: next_runs
-- This gives, for each asset, when the first run after that time began to use it. With $3, only writes count.
SELECT (
    SELECT min(r.first_time) FROM asset_use u, LATERAL (
        SELECT first_time FROM run WHERE variant = u.variant AND first_time > since.time ORDER BY first_time LIMIT 1
    ) r
    WHERE u.asset = since.asset AND (u.flow IS NOT NULL OR NOT since.only_writes)
) AS began
FROM unnest($1::bigint[], $2::timestamptz[], $3::boolean[]) WITH ORDINALITY since (asset, time, only_writes, place)
ORDER BY place
