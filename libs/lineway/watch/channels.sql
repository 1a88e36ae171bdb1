-- name: add
INSERT INTO channel (name, kind, url, secret, groups) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (name) DO UPDATE SET (kind, url, secret, groups) = ($2, $3, $4, $5) WHERE $6 RETURNING true

-- name: list
SELECT name, kind, groups, d.* FROM channel c, LATERAL (
    SELECT count(not_before) AS waiting, count(*) - count(not_before) AS given_up,
        (array_agg(error ORDER BY position DESC) FILTER (WHERE error IS NOT NULL))[1] AS error
    FROM delivery WHERE channel = c.name
) d
ORDER BY name

-- name: retry
UPDATE delivery SET not_before = now(), made_at = now(), tries = 0 WHERE channel = $1 AND error IS NOT NULL
