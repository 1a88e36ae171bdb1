-- name: take
-- The oldest rows up to a total weight, and one bulk row.
DELETE FROM work WHERE id = ANY (ARRAY(
    SELECT id FROM (
        SELECT id, sum(weight) OVER (ORDER BY id) - weight AS before FROM work WHERE NOT bulk ORDER BY id LIMIT 5000
    ) oldest WHERE before < $1
    UNION ALL
    (SELECT id FROM work WHERE bulk ORDER BY id LIMIT 1)
))
RETURNING accepted_at, addresses, locations, leaves, variants, corrected
