-- name: addresses
SELECT id, kind, namespace, name, scope, registered, leaf FROM address WHERE id = ANY ($1)

-- name: addresses_on_pages
SELECT id, kind, namespace, name, scope, registered, leaf FROM address WHERE ctid >= $1 AND ctid < $2

-- name: save
INSERT INTO renamed_address SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING

-- name: settle_former_names
-- A name that has not changed is forgotten. The others are pointed straight at their new address or pipeline.
WITH named AS MATERIALIZED (
    SELECT place, CASE WHEN is_pipeline THEN today ELSE coalesce(new_address, subject) END AS subject, name = CASE
        WHEN is_pipeline THEN (SELECT label FROM pipeline WHERE id = today) ELSE (SELECT fqn FROM asset WHERE id = today)
    END AS unchanged
    FROM former_name_today WHERE place >= $1 AND place < $2
), forgotten AS (
    DELETE FROM former_name WHERE ctid = ANY (ARRAY(SELECT place FROM named WHERE unchanged IS NOT FALSE))
)
UPDATE former_name f SET subject = named.subject, run = NULL FROM named
WHERE f.ctid = named.place AND NOT unchanged AND (f.subject <> named.subject OR f.run IS NOT NULL)
