-- name: add
WITH letters AS (INSERT INTO dead_letter SELECT * FROM unnest($1::dead_letter[]) ON CONFLICT DO NOTHING),
    names AS (INSERT INTO dead_letter_names SELECT * FROM unnest($2::dead_letter_names[]) ON CONFLICT DO NOTHING)
INSERT INTO dead_letter_run SELECT * FROM unnest($3::dead_letter_run[]) ON CONFLICT DO NOTHING

-- name: add_work
-- The latest reason is shown, unless the letter has work of the kind $5, whose reason outlasts every retry.
UPDATE dead_letter SET stage = 'binder', failed_at = $2,
    reason = CASE WHEN stage = 'binder' AND strpos(origin, $5) > 0 THEN reason ELSE $3 END,
    origin = CASE
        WHEN stage <> 'binder' THEN $4 WHEN strpos(origin, $4) > 0 THEN origin
        ELSE concat_ws(E'\n', nullif(origin, ''), $4)
    END
WHERE id = $1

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
