-- name: visible
SELECT a.id FROM unnest($1::bigint[]) given (id), LATERAL (SELECT id FROM visible_asset WHERE id = given.id OFFSET 0) a

-- name: described_anew
-- Lists the assets that were described in a new way in the period, and in some other way before.
-- `+ 0` keeps the planner off the index of profiles, which would visit every row out of order.
SELECT DISTINCT b.asset
FROM (
    SELECT subject, profile, max(first_seen) AS first_seen FROM observation
    WHERE utc(first_seen) > utc($1) AND utc(first_seen) <= utc($2) AND profile + 0 <> 0 GROUP BY subject, profile
    UNION ALL
    SELECT subject, 0, first_seen FROM catalog_history WHERE utc(first_seen) > utc($1) AND utc(first_seen) <= utc($2)
) o, LATERAL (SELECT asset FROM binding WHERE address = o.subject OFFSET 0) b
WHERE EXISTS (
    SELECT FROM binding other, LATERAL (
        SELECT FROM observation WHERE subject = other.address AND profile <> o.profile AND first_seen < o.first_seen
        UNION ALL
        SELECT FROM catalog_history WHERE subject = other.address AND first_seen < o.first_seen
        OFFSET 0
    ) earlier
    WHERE other.asset = b.asset
)
