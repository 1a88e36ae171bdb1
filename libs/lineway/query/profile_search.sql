-- name: described
-- These assets and jobs have had the words $1, a person's tag with the key of $2, or a column like one of $3.
-- A job's row has no `kind`, and names its pipeline. As in search.sql, the opening pages are read before the index.
SELECT found.* FROM (
    SELECT address AS subject FROM person_tag WHERE split_part(tag, ':', 1) = split_part($2, ':', 1) AND NOT stop
    UNION ALL
    SELECT o.subject FROM (
        SELECT id FROM content WHERE ctid < '(64,0)' AND (words @@ (SELECT $1::text::tsquery)) IS TRUE
        UNION ALL
        SELECT id FROM content WHERE words @@ $1::text::tsquery AND (ctid < '(64,0)') IS FALSE
        UNION ALL
        SELECT c.id FROM unnest($3::text[]) pattern,
            LATERAL (SELECT name FROM column_name WHERE name LIKE pattern OFFSET 0) matching,
            LATERAL (SELECT id FROM content WHERE column_names @> ARRAY[matching.name COLLATE "default"] OFFSET 0) c
    ) c, LATERAL (SELECT DISTINCT subject FROM observation WHERE profile = c.id AND profile <> 0) o
) said, LATERAL (
    SELECT id, fqn, kind, NULL AS namespace, NULL AS name FROM visible_asset
    WHERE id = (SELECT asset FROM binding WHERE address = said.subject)
    UNION ALL
    SELECT said.subject, p.fqn, NULL, p.namespace, p.name
    FROM (SELECT DISTINCT pipeline FROM visible_variant WHERE job = said.subject) v,
        LATERAL (SELECT * FROM named_pipeline WHERE id = v.pipeline AND EXISTS (SELECT FROM pipeline WHERE id = v.pipeline) OFFSET 0) p
    OFFSET 0
) found
LIMIT $4
