-- name: add
INSERT INTO person_tag (address, column_name, tag, stop, reason, made_by)
SELECT address, $2, $3, $4, $5, $6 FROM lasting_address($1) address WHERE address IS NOT NULL
RETURNING column_name AS column, tag, stop, reason, made_by, made_at

-- name: remove
DELETE FROM person_tag
WHERE address IN (SELECT address FROM binding WHERE asset = $1) AND lower(column_name) IS NOT DISTINCT FROM lower($2) AND tag = $3
RETURNING column_name AS column, tag, stop, reason, made_by, made_at
