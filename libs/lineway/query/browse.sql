-- `key`, `listed` and `troubled` are parts, which the others name in braces.

-- name: key
browse_key(kind, fqn) COLLATE "C"

-- name: listed
visible_asset WHERE fqn_key <> 0

-- name: troubled
EXISTS (SELECT FROM asset_state WHERE asset = a.id AND causes <> ARRAY[]::text[] OFFSET 0)

-- name: children
-- This lists what lies after the key $2 and the id $3, among the keys that begin with $1. The pattern $4 finds a
-- group's name with its separator. From a group, the next step skips to the first key past all of its members.
WITH RECURSIVE child (after_key, after_id, id, fqn, kind, part) AS (
    SELECT $2::text COLLATE "C", $3::bigint, NULL::bigint, NULL::text, NULL::text, NULL::text COLLATE "C"
    UNION ALL
    SELECT coalesce($1::text || left(named.part, -1) || chr(ascii(right(named.part, 1)) + 1), a.key),
        CASE WHEN named.part IS NULL THEN a.id ELSE 0 END, a.id, a.fqn, a.kind, named.part
    FROM child, LATERAL (
        SELECT id, fqn, kind, {key} AS key FROM {listed}
            AND ({key}, id) > (child.after_key, child.after_id) AND {key} < left($1, -1) || chr(ascii(right($1, 1)) + 1)
        ORDER BY {key}, id LIMIT 1
    ) a, LATERAL (SELECT substring(substr(a.key, length($1) + 1) FROM $4::text) AS part OFFSET 0) named
)
SELECT * FROM child WHERE id IS NOT NULL LIMIT $5

-- name: counts
-- This counts up to $3 assets in each range of keys.
SELECT counted.* FROM unnest($1::text[], $2::text[]) WITH ORDINALITY given (first, past, position), LATERAL (
    SELECT count(*) AS assets, count(*) FILTER (WHERE {troubled}) AS troubled FROM (
        SELECT id FROM {listed} AND {key} >= given.first AND {key} < given.past ORDER BY {key} LIMIT $3
    ) a
) counted
ORDER BY position
