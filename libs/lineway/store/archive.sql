-- name: of_runs
-- Without MATERIALIZED, here and below, the planner would walk every chunk in order instead of using the index of runs.
WITH holding AS MATERIALIZED (SELECT position, events FROM chunk WHERE runs && $1::bigint[])
SELECT * FROM holding ORDER BY position

-- name: of_run
WITH holding AS MATERIALIZED (SELECT position FROM chunk WHERE runs @> ARRAY[$1::bigint])
SELECT position FROM holding WHERE position >= $2 ORDER BY position LIMIT $3

-- name: bodies
SELECT position, arrived, body FROM chunk WHERE position = ANY ($1) ORDER BY position
