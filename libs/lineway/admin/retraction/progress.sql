-- name: run
SELECT reports, first_time, last_time FROM run WHERE key = $1 AND first_time IS NOT NULL

-- name: namespace
SELECT EXISTS (SELECT FROM variant WHERE namespace = $1) OR EXISTS (SELECT FROM run WHERE namespace = $1)

-- name: token
SELECT EXISTS (SELECT FROM token WHERE id = $1) OR EXISTS (SELECT FROM run WHERE $2 = ANY (tokens))

-- name: begin
-- The clock is read after the statement's snapshot was taken, so every chunk that arrives later is past `archive_end`.
INSERT INTO retraction (
    id, stage, run, namespace, namespace_id, token, jobs, first_time, last_time, made_at, archive_end
)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, clock_timestamp(), (SELECT coalesce(max(position) + 1, 0) FROM chunk))

-- name: undo
UPDATE retraction SET undone = true, stage = $2, cursor = NULL, queued_at = now() WHERE id = $1

-- name: mark_pending
-- No binder ever takes this row. It makes the status count the retraction as pending until it is finished.
INSERT INTO work (accepted_at, kind, ids, bulk, not_before) VALUES (now(), 'retraction', ARRAY[$1::bigint], true, 'infinity')

-- name: oldest_unfinished
SELECT * FROM retraction WHERE stage IS NOT NULL ORDER BY id LIMIT 1

-- name: advance
UPDATE retraction SET stage = $3, cursor = $4 WHERE id = $1 AND stage = $2 RETURNING true

-- name: finish
WITH forgotten AS (
    DELETE FROM retraction WHERE id = $1 AND undone
)
DELETE FROM work WHERE bulk AND NOT naming AND size = 1 AND kind = 'retraction' AND ids = ARRAY[$1::bigint]
