-- name: add
-- This prefers a table's own name to a path, which a newer symlink could take away from the table.
INSERT INTO person_tag (address, column_name, tag, stop, reason, made_by)
SELECT a.id, $2, $3, $4, $5, $6
FROM asset s JOIN binding b ON b.asset = s.id JOIN address a ON a.id = b.address
WHERE s.id = $1 ORDER BY a.kind = s.kind DESC, a.registered, a.id LIMIT 1
RETURNING column_name AS column, tag, stop, reason, made_by, made_at

-- name: remove
DELETE FROM person_tag
WHERE address IN (SELECT address FROM binding WHERE asset = $1) AND lower(column_name) IS NOT DISTINCT FROM lower($2) AND tag = $3
RETURNING column_name AS column, tag, stop, reason, made_by, made_at
