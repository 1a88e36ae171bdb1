-- name: add
INSERT INTO correction (kind, subject, source, pipeline, made_by, description, reason)
VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *

-- name: of_asset
-- The subject of an added edge is a variant, which uses both of its ends.
SELECT * FROM correction c
WHERE CASE WHEN kind = 'add-edge' THEN EXISTS (SELECT FROM asset_use WHERE variant = c.subject AND asset = $1 OFFSET 0)
    ELSE EXISTS (SELECT FROM binding WHERE address IN (c.subject, c.source) AND asset = $1 OFFSET 0)
END
ORDER BY id

-- name: remove_declared
DELETE FROM run WHERE variant = $1 AND run_id IS NULL AND NOT EXISTS (SELECT FROM correction WHERE subject = $1)

-- name: job
-- $2 is what a restricted caller sees in place of a hidden job's name.
SELECT EXISTS (SELECT FROM variant WHERE job = $1 AND job_name <> $2)

-- name: address
-- This prefers a table's own name to a path, which a newer symlink could take away from the table.
SELECT a.id
FROM asset s JOIN binding b ON b.asset = s.id JOIN address a ON a.id = b.address
WHERE s.fqn_key = $1
ORDER BY s.fqn = $2 DESC, a.kind = s.kind DESC, a.registered, a.id LIMIT 1
