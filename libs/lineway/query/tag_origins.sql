-- `by_key` is a part, which the others name in braces.

-- name: by_key
person_tag WHERE split_part(tag, ':', 1) = split_part($1, ':', 1)

-- name: candidates
-- These assets have had the tag $1 at some time, or a column whose name is like one of $2.
SELECT asset FROM (
    SELECT DISTINCT b.asset FROM (
        SELECT address FROM {by_key} AND NOT stop
        UNION
        SELECT o.subject FROM (
            SELECT id FROM content WHERE tags @> ARRAY[$1]
            UNION
            SELECT c.id FROM unnest($2::text[]) pattern,
                LATERAL (SELECT name FROM column_name WHERE name LIKE pattern OFFSET 0) matching,
                LATERAL (SELECT id FROM content WHERE column_names @> ARRAY[matching.name COLLATE "default"] OFFSET 0) c
        ) c, LATERAL (SELECT subject FROM observation WHERE profile = c.id AND profile <> 0 OFFSET 0) o
    ) tagged, LATERAL (SELECT asset FROM binding WHERE address = tagged.address OFFSET 0) b
) found
WHERE EXISTS (SELECT FROM visible_asset WHERE id = found.asset OFFSET 0) ORDER BY asset

-- name: of_assets
SELECT b.asset, t.*
FROM binding b, LATERAL (SELECT * FROM person_tag WHERE address = b.address OFFSET 0) t
WHERE b.asset = ANY ($1) ORDER BY t.made_at, t.tag, t.column_name

-- name: stops
SELECT b.asset, t.*
FROM (SELECT * FROM {by_key} AND stop) t, LATERAL (SELECT asset FROM binding WHERE address = t.address OFFSET 0) b

-- name: names
-- A job's profile has no binding, so its tags are left out.
SELECT unnest(tags) AS tag FROM content c
WHERE tags IS NOT NULL AND EXISTS (
    SELECT FROM observation o, LATERAL (SELECT FROM binding WHERE address = o.subject OFFSET 0) b
    WHERE o.profile = c.id AND o.profile <> 0 OFFSET 0
)
UNION
SELECT tag FROM person_tag WHERE NOT stop
ORDER BY tag LIMIT $1
