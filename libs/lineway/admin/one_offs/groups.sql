-- name: page
SELECT id, kept_last_seen IS NOT NULL AND NOT EXISTS (SELECT FROM run WHERE variant = v.id OFFSET 0) AS expired
FROM variant v WHERE id > $1 ORDER BY id LIMIT $2

-- name: one_off_names
-- Returns each one-off name of the variants $1, with all the variants that have it.
WITH names AS MATERIALIZED (
    SELECT 'job' AS kind, job AS id, ARRAY[job] AS subjects FROM variant WHERE id = ANY ($1) AND job_name ~ $2
    UNION
    SELECT 'pipeline', id, ARRAY[id] FROM pipeline
    WHERE id = ANY (ARRAY(SELECT pipeline FROM variant WHERE id = ANY ($1))) AND name ~ $2
    UNION
    SELECT 'asset', s.id, addresses.ids FROM asset s, LATERAL (
        SELECT array_agg(a.id) AS ids FROM binding b JOIN address a ON a.id = b.address
        WHERE b.asset = s.id HAVING bool_and(a.name ~ $2 AND NOT a.registered)
    ) addresses
    WHERE s.id = ANY (ARRAY(SELECT asset FROM asset_use WHERE variant = ANY ($1))) AND s.fqn ~ $2
)
SELECT kind, id, users.variants FROM names n, LATERAL (
    SELECT array_agg(id) AS variants FROM variant v
    WHERE id = ANY (ARRAY(
        SELECT id FROM variant WHERE n.kind = 'job' AND job = n.id
        UNION ALL SELECT id FROM variant WHERE n.kind = 'pipeline' AND pipeline = n.id
        UNION ALL SELECT variant FROM asset_use WHERE n.kind = 'asset' AND asset = n.id
        LIMIT $3
    ))
    HAVING count(*) < $3
        AND bool_and(kept_last_seen IS NOT NULL AND NOT EXISTS (SELECT FROM run WHERE variant = v.id OFFSET 0))
        AND greatest(max(last_seen), (SELECT max(last_seen) FROM observation WHERE subject = ANY (n.subjects)))
            < min(first_seen) + interval '1 day'
) users
WHERE NOT EXISTS (SELECT FROM unnest(subjects) subject WHERE subject = ANY (ARRAY(
    SELECT unnest(ARRAY[c.subject, c.source, c.pipeline]) FROM correction c
)))
