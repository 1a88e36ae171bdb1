-- name: profiles
SELECT b.asset, min(o.first_seen) AS first_seen, max(o.last_seen) AS last_seen, o.profile AS content,
    (SELECT body FROM content WHERE id = o.profile)
FROM binding b, LATERAL (SELECT * FROM observation WHERE subject = b.address AND profile <> 0 OFFSET 0) o
WHERE b.asset = ANY ($1) AND NOT (SELECT registered FROM address WHERE id = b.address)
    AND EXISTS (SELECT FROM visible_asset WHERE id = b.asset OFFSET 0)
GROUP BY b.asset, o.profile

-- name: described_anew
-- `+ 0` keeps the planner off the index of profiles, which would visit every row out of order.
SELECT DISTINCT b.asset
FROM (SELECT * FROM observation WHERE first_seen > $1 AND first_seen <= $2 AND profile + 0 <> 0 OFFSET 0) o,
    LATERAL (SELECT asset FROM binding WHERE address = o.subject OFFSET 0) b
WHERE EXISTS (
    SELECT FROM binding other, LATERAL (
        SELECT FROM observation WHERE subject = other.address AND profile <> o.profile AND first_seen < o.first_seen
        OFFSET 0
    ) earlier
    WHERE other.asset = b.asset
)

-- name: next_runs
SELECT since.asset, (
    SELECT min(r.first_time) FROM asset_use u, LATERAL (
        SELECT first_time FROM run WHERE variant = u.variant AND first_time > since.time ORDER BY first_time LIMIT 1
    ) r
    WHERE u.asset = since.asset
) AS began
FROM unnest($1::bigint[], $2::timestamptz[]) since (asset, time)
