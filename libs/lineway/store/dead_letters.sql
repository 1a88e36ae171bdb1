-- name: add
WITH letters AS (INSERT INTO dead_letter SELECT * FROM unnest($1::dead_letter[]) ON CONFLICT DO NOTHING),
    names AS (INSERT INTO dead_letter_names SELECT * FROM unnest($2::dead_letter_names[]) ON CONFLICT DO NOTHING)
INSERT INTO dead_letter_run SELECT * FROM unnest($3::dead_letter_run[]) ON CONFLICT DO NOTHING

-- name: unnamed
-- Each row is a batch of about 16 MiB.
SELECT array_agg(id) AS ids FROM (
    SELECT id, sum(octet_length(body) + 1000) OVER (ORDER BY id) >> 24 AS batch FROM dead_letter d
    WHERE NOT EXISTS (SELECT FROM dead_letter_run WHERE letter = d.id)
) sized GROUP BY batch

-- name: bodies
SELECT id, body FROM dead_letter WHERE id = ANY ($1)

-- name: name
INSERT INTO dead_letter_run SELECT * FROM unnest($1::dead_letter_run[]) new
WHERE EXISTS (SELECT FROM dead_letter WHERE id = new.letter) ON CONFLICT DO NOTHING
