-- name: forget_unwatched
DELETE FROM tracked_tag WHERE followed AND tag NOT IN (SELECT label FROM watch WHERE kind = 'tag')

-- name: watched_due
SELECT w.tag FROM (SELECT DISTINCT label AS tag FROM watch WHERE kind = 'tag') w
LEFT JOIN tracked_tag t ON t.tag = w.tag AND t.followed
WHERE t.mark IS DISTINCT FROM (SELECT mark FROM tag_mark) ORDER BY t.checked_at NULLS FIRST

-- name: round_is_due
SELECT mark IS DISTINCT FROM (SELECT mark FROM tag_round) FROM tag_mark

-- name: end_round
UPDATE tag_round SET mark = $1

-- name: origins_due
SELECT named.tag FROM (SELECT unnest($1::text[]) UNION SELECT tag FROM tracked_tag WHERE NOT followed) named (tag)
LEFT JOIN tracked_tag t ON t.tag = named.tag AND NOT t.followed
WHERE t.mark IS DISTINCT FROM (SELECT mark FROM tag_mark) ORDER BY t.checked_at NULLS FIRST, named.tag LIMIT $2

-- name: take
-- Locks the tag's row. Returns whether its places were stored since the last upgrade, which may have changed any path.
INSERT INTO tracked_tag (tag, followed, mark, checked_at) SELECT $1, $2, mark, now() FROM tag_mark
ON CONFLICT (tag, followed) DO UPDATE SET mark = excluded.mark, checked_at = excluded.checked_at
RETURNING EXISTS (
    SELECT FROM tracked_tag WHERE tag = $1 AND followed = $2 AND checked_at > (SELECT started_at FROM evidence_upgrade)
)

-- name: places
SELECT id, (SELECT asset FROM binding WHERE address = p.address), column_name,
    now() - coalesce(doubted_at, now()) AS doubted_for
FROM tag_place p WHERE tag = $1 AND followed = $2

-- name: note_too_wide
-- A row with the address 0 says that channels have been told. It is no asset's, so the next comparison removes it.
INSERT INTO tag_place (tag, followed, address) SELECT $1, true, 0
WHERE NOT EXISTS (SELECT FROM tag_place WHERE tag = $1 AND followed AND address = 0) RETURNING true

-- name: doubt
UPDATE tag_place SET doubted_at = CASE WHEN doubted_at IS NULL THEN now() END
WHERE tag = $1 AND followed AND (doubted_at IS NULL) = (id IN (SELECT unnest($2::bigint[])))

-- name: store
WITH gone AS (
    DELETE FROM tag_place WHERE id = ANY ($5)
)
INSERT INTO tag_place (tag, followed, address, column_name)
SELECT $1, $2, address, column_name
FROM unnest($3::bigint[], $4::text[]) new (asset, column_name), lasting_address(new.asset) address
WHERE address IS NOT NULL
