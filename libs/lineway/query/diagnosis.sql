-- name: family
-- This gives the run with its descendants.
WITH RECURSIVE family (key) AS (
    SELECT $1::bytea UNION SELECT child.key FROM family, LATERAL (SELECT key FROM run WHERE parent = family.key LIMIT 1000) child
)
SELECT ARRAY(SELECT key FROM family LIMIT 1000)

-- name: writers
-- For each asset that the runs read, this gives the last good write that had ended when they began to read it.
SELECT used.asset, w.key FROM (
    SELECT u.asset, min(r.first_time) AS began
    FROM run r, LATERAL (SELECT asset FROM asset_use WHERE variant = r.variant AND reads OFFSET 0) u
    WHERE r.key = ANY ($1) GROUP BY u.asset LIMIT 1000
) used LEFT JOIN LATERAL (
    SELECT newest.key FROM asset_use u, LATERAL (
        SELECT key, last_time FROM visible_run
        WHERE variant = u.variant AND last_time <= used.began AND shown_state = 'COMPLETE' AND key <> ALL ($1)
        ORDER BY last_time DESC LIMIT 1
    ) newest
    WHERE u.asset = used.asset AND u.flow IS NOT NULL ORDER BY newest.last_time DESC, newest.key LIMIT 1
) w ON true

-- name: ancestors
WITH RECURSIVE line (key) AS (
    SELECT $1::bytea UNION SELECT (SELECT parent FROM run WHERE key = line.key) FROM line WHERE key IS NOT NULL
)
SELECT ARRAY(SELECT key FROM line WHERE key IS NOT NULL)

-- name: naming_hidden
SELECT restrictions_named(words_of(text)) && current_setting('lineway.denied')::integer[] AS hidden
FROM unnest($1::text[]) WITH ORDINALITY given (text, place) ORDER BY place
