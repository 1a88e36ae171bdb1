-- name: is_due
SELECT version < $1 FROM evidence_upgrade

-- name: begin
UPDATE evidence_upgrade SET
    version = $1, started_at = now(), failed = 0, start = archive.start, position = archive.start, stop = archive.stop,
    stage = CASE WHEN version IS NOT NULL THEN 'events' END
FROM (
    SELECT coalesce((SELECT coalesce(first_position, position) FROM chunk ORDER BY position LIMIT 1), 0) AS start,
        coalesce((SELECT max(position) + 1 FROM chunk), 0) AS stop
) archive
WHERE coalesce(version, 0) < $1
RETURNING stage

-- name: note_names
-- An asset is followed by its own address, and not by a path that a symlink could take away from it.
INSERT INTO former_name (name_key, subject, version, is_pipeline, name, run)
(
    SELECT DISTINCT ON (s.id) s.fqn_key, a.id, $1::smallint, false, s.fqn, NULL::bytea
    FROM asset s JOIN binding b ON b.asset = s.id JOIN address a ON a.id = b.address
    ORDER BY s.id, a.kind = s.kind DESC, a.registered, a.id
)
UNION ALL
SELECT label_key, id, $1, true, label, (
    SELECT r.key FROM (SELECT id FROM variant WHERE pipeline = p.id ORDER BY last_seen DESC OFFSET 0) v,
        LATERAL (SELECT key FROM run WHERE variant = v.id ORDER BY last_time DESC LIMIT 1) r
    LIMIT 1
)
FROM pipeline p

-- name: state
SELECT started_at, stage, start, position, stop, failed FROM evidence_upgrade WHERE version = $1 AND stage IS NOT NULL

-- name: progress
UPDATE evidence_upgrade SET position = $2, failed = failed + $3 WHERE version = $1

-- name: enter_stage
UPDATE evidence_upgrade SET stage = $2, start = 0, position = 0, stop = $3 WHERE version = $1
