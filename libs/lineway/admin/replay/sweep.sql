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
SELECT position, events FROM chunk
WHERE position >= $1 AND position <= (SELECT coalesce(min(position), $2) FROM chunk WHERE position >= $2)

-- name: note
WITH declarations AS (
    INSERT INTO rebuild_declaration SELECT unnest($2::bytea[]) ON CONFLICT DO NOTHING
)
INSERT INTO rebuild_observation AS old SELECT * FROM unnest($1::observation_fact[])
ON CONFLICT ON CONSTRAINT rebuild_observation_pkey DO UPDATE
SET first_seen = least(old.first_seen, excluded.first_seen), last_seen = greatest(old.last_seen, excluded.last_seen)

-- name: advance
-- Retention moves the horizon before it deletes, so this sees whether it has taken any of the chunks just read.
UPDATE rebuild_state SET position = $1, complete = $2 AND (SELECT events FROM horizon) = 'epoch' RETURNING complete

-- name: doubtful_observations
-- Observations of registered addresses are catalog entries, which come from no event.
SELECT o.* FROM observation o
    LEFT JOIN rebuild_observation said USING (subject, location, role, version, namespace, job, token, profile, ahead)
WHERE (subject, location, role, version, namespace, job, token, profile, ahead) > (
        ($1::observation_fact).subject, ($1).location, ($1).role, ($1).version, ($1).namespace, ($1).job, ($1).token,
        ($1).profile, ($1).ahead
    )
    AND (o.first_seen, o.last_seen) IS DISTINCT FROM (said.first_seen, said.last_seen)
    AND NOT EXISTS (SELECT FROM address WHERE id = subject AND registered)
ORDER BY subject, location, role, version, namespace, job, token, profile, ahead LIMIT $2

-- name: doubtful_declarations
-- A view's definition comes from no event. It differs from a declaration in that it has a state.
SELECT ARRAY(
    SELECT key FROM run r
    WHERE run_id IS NULL AND state IS NULL AND NOT EXISTS (SELECT FROM rebuild_declaration WHERE key = r.key)
        AND NOT EXISTS (SELECT FROM correction WHERE kind = 'add-edge' AND subject = r.variant)
)

-- name: correct
WITH doubtful AS (
    SELECT o.ctid AS place, said.first_seen, said.last_seen
    FROM unnest($1::observation_fact[]) given
        JOIN observation o USING (subject, location, role, version, namespace, job, token, profile, ahead)
        LEFT JOIN rebuild_observation said USING (subject, location, role, version, namespace, job, token, profile, ahead)
), dropped AS (
    DELETE FROM observation o USING doubtful d WHERE o.ctid = d.place AND d.last_seen IS NULL
    RETURNING o.subject, o.location
), dated AS (
    UPDATE observation o SET first_seen = d.first_seen, last_seen = d.last_seen FROM doubtful d
    WHERE o.ctid = d.place AND (o.first_seen, o.last_seen) <> (d.first_seen, d.last_seen) AND d.last_seen IS NOT NULL
    RETURNING o.subject, o.location
)
SELECT * FROM dropped UNION ALL SELECT * FROM dated

-- name: drop_declarations
DELETE FROM run r
WHERE key = ANY ($1) AND NOT EXISTS (SELECT FROM rebuild_declaration WHERE key = r.key)
    AND NOT EXISTS (SELECT FROM correction WHERE kind = 'add-edge' AND subject = r.variant)
RETURNING variant
