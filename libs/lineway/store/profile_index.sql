-- name: next
SELECT ARRAY(SELECT id FROM unindexed_profile ORDER BY id LIMIT $1)

-- name: index
WITH done AS (
    DELETE FROM unindexed_profile WHERE id = ANY ($1)
)
UPDATE content SET tags = string_to_array(new.tags, E'\n'), words = array_to_tsvector(string_to_array(new.words, ' '))
FROM unnest($2::bigint[], $3::text[], $4::text[]) new (id, tags, words)
WHERE content.id = new.id AND (new.tags IS NOT NULL OR new.words IS NOT NULL)
