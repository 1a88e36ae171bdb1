-- name: load
SELECT id, body FROM sql_analysis WHERE id = ANY ($1)

-- name: sizes
SELECT id, octet_length(body) AS bytes FROM content WHERE id = ANY ($1)

-- name: store
INSERT INTO sql_analysis (id, body) SELECT * FROM unnest($1::bigint[], $2::bytea[]) ON CONFLICT DO NOTHING
