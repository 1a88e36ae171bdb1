-- name: end
SELECT coalesce(max(position) + 1, 0) FROM chunk

-- name: begin
INSERT INTO rebuild_state (position, settled, event_types, complete) VALUES (0, $1, $2, true)
ON CONFLICT (only_row) DO UPDATE SET (position, settled, event_types, complete) = (0, $1, $2, true)

-- name: forget
DELETE FROM rebuild_observation; DELETE FROM rebuild_declaration

-- name: settle
UPDATE rebuild_state SET settled = greatest(settled, $1)

-- name: state
SELECT position, settled, event_types, complete AND event_types = $1 AND (SELECT events FROM horizon) = 'epoch' AS complete
FROM rebuild_state FOR UPDATE

-- name: chunks
SELECT position, events FROM chunk WHERE position >= $1 AND position < $2 ORDER BY position

-- name: note
WITH declarations AS (
    INSERT INTO rebuild_declaration SELECT unnest($2::bytea[]) ON CONFLICT DO NOTHING
)
INSERT INTO rebuild_observation AS old SELECT * FROM unnest($1::rebuild_observation[])
ON CONFLICT (subject, location, profile) DO UPDATE
SET first_seen = least(old.first_seen, excluded.first_seen), last_seen = greatest(old.last_seen, excluded.last_seen)

-- name: advance
-- Retention moves the horizon before it deletes, so this sees whether it has taken any of the chunks just read.
UPDATE rebuild_state SET position = $1, complete = $2 AND (SELECT events FROM horizon) = 'epoch' RETURNING complete

-- name: doubtful_observations
-- Observations of registered addresses are catalog entries, which come from no event.
SELECT subject, location, profile FROM observation o LEFT JOIN rebuild_observation said USING (subject, location, profile)
WHERE (subject, location, profile) > ($1, $2, $3)
    AND (o.first_seen, o.last_seen) IS DISTINCT FROM (said.first_seen, said.last_seen)
    AND NOT EXISTS (SELECT FROM address WHERE id = subject AND registered)
ORDER BY 1, 2, 3 LIMIT $4

-- name: doubtful_declarations
SELECT ARRAY(
    SELECT key FROM run r
    WHERE run_id IS NULL AND NOT EXISTS (SELECT FROM rebuild_declaration WHERE key = r.key)
        AND NOT EXISTS (SELECT FROM correction WHERE kind = 'add-edge' AND subject = r.variant)
)

-- name: correct
WITH doubtful AS (
    SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) given (subject, location, profile)
        LEFT JOIN rebuild_observation USING (subject, location, profile)
), dropped AS (
    DELETE FROM observation o USING doubtful d
    WHERE (o.subject, o.location, o.profile) = (d.subject, d.location, d.profile) AND d.last_seen IS NULL
    RETURNING o.subject, o.location
), dated AS (
    UPDATE observation o SET first_seen = d.first_seen, last_seen = d.last_seen FROM doubtful d
    WHERE (o.subject, o.location, o.profile) = (d.subject, d.location, d.profile)
        AND (o.first_seen, o.last_seen) <> (d.first_seen, d.last_seen)
    RETURNING o.subject, o.location
)
SELECT * FROM dropped UNION ALL SELECT * FROM dated

-- name: drop_declarations
DELETE FROM run r
WHERE key = ANY ($1) AND NOT EXISTS (SELECT FROM rebuild_declaration WHERE key = r.key)
    AND NOT EXISTS (SELECT FROM correction WHERE kind = 'add-edge' AND subject = r.variant)
RETURNING variant
