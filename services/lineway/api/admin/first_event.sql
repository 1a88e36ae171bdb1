-- name: made_at
SELECT created_at FROM token WHERE id = $1

-- name: run
-- A chunk lists each of its runs by the first 8 bytes of the run's key.
SELECT sent.* FROM (
    SELECT int8send(unnest(runs)) AS prefix FROM (SELECT runs FROM chunk WHERE arrived >= $2 ORDER BY arrived DESC) newest
    LIMIT $3
) recent, LATERAL (
    SELECT namespace, run_id FROM run
    WHERE key BETWEEN prefix AND prefix || '\xffffffffffffffffff' AND $1 = ANY (tokens) AND run_id IS NOT NULL OFFSET 0
) sent
LIMIT 1

-- name: dead_letter
SELECT id::text FROM dead_letter WHERE token = $1 LIMIT 1
