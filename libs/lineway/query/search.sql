-- A trigram index collects every match before it gives the first, which is slow for a common word. So each search
-- first reads a table's opening pages, where a common word soon fills the list. `|| ''` and `IS FALSE` keep
-- each part on its own kind of scan. The first two are parts, which the others name in braces.

-- name: asset
LATERAL (
    SELECT id, fqn, kind, service FROM visible_asset WHERE id = (SELECT asset FROM binding WHERE address = named.id) OFFSET 0
) a

-- name: may_end_in
-- This has every asset whose name is one of $1, or ends in it after a dot or a slash. Both of those sort before `0`.
SELECT s.id FROM unnest($1::text[]) wanted, LATERAL (
    SELECT id FROM searchable_asset WHERE ending >= ending_key(wanted) AND ending < ending_key(wanted) || '0' OFFSET 0
) s

-- name: whole_name
SELECT id, fqn, kind, service FROM visible_asset WHERE fqn_key = $1 ORDER BY fqn COLLATE "C"

-- name: ending
SELECT DISTINCT ON (a.fqn) a.* FROM ({may_end_in}) named,
    LATERAL (SELECT id, fqn, kind, service FROM visible_asset WHERE id = named.id OFFSET 0) a
WHERE lower(a.fqn) LIKE ANY (ARRAY(SELECT lower(unnest($2::text[])))) OR lower(replace(a.fqn, '"', '')) = lower($4)
ORDER BY a.fqn LIMIT $3

-- name: rivals
-- These are the assets that `ending` would look at for any of the endings.
SELECT a.fqn FROM ({may_end_in}) named, LATERAL (SELECT fqn FROM visible_asset WHERE id = named.id OFFSET 0) a

-- name: first_assets
SELECT id, fqn, kind FROM (
    SELECT id, fqn, kind FROM visible_asset WHERE fqn_key = $1
    UNION ALL
    SELECT a.id, fqn, kind FROM (SELECT id FROM address WHERE leaf = $2 AND kind = 'table' OFFSET 0) named, {asset}
    UNION ALL
    SELECT id, fqn, kind FROM visible_asset
    WHERE id = ANY (ARRAY(
        SELECT id FROM searchable_asset WHERE ctid < '(32,0)'
            AND lower(replace(fqn, '"', '')) LIKE ALL (ARRAY(SELECT lower(unnest($3::text[]))))
        LIMIT $4
    ))
) found
WHERE lower(replace(fqn, '"', '')) LIKE ALL (ARRAY(SELECT lower(unnest($3::text[])))) LIMIT 4 * $4

-- name: assets
SELECT a.* FROM (
    SELECT id FROM address WHERE lower(name) LIKE lower($1) AND lower(name) LIKE lower($2) AND lower(name) LIKE lower($3)
    LIMIT $4
) named, {asset}
WHERE lower(replace(a.fqn, '"', '')) LIKE ALL (ARRAY(SELECT lower(unnest($5::text[])))) AND a.id <> ALL ($6) LIMIT $7

-- name: past_opening_pages
-- This tells whether a search of the kind $1 that has no index to use leaves rows unread.
SELECT (coalesce($1, 'asset') = 'asset' AND EXISTS (SELECT FROM searchable_asset WHERE ctid >= '(32,0)'))
    OR (coalesce($1, 'column') = 'column' AND EXISTS (SELECT FROM column_name WHERE ctid >= '(16,0)'))
    OR (coalesce($1, 'pipeline') = 'pipeline' AND EXISTS (SELECT FROM pipeline WHERE ctid >= '(16,0)'))

-- name: assets_by_home
-- An asset's home is its service or bucket. This skips from one home to the next in the index.
WITH RECURSIVE homes (home) AS (
    SELECT '' UNION ALL
    SELECT (SELECT home FROM searchable_asset WHERE home > homes.home ORDER BY home LIMIT 1)
    FROM homes WHERE home IS NOT NULL
)
SELECT a.* FROM homes, LATERAL (
    SELECT id, fqn FROM searchable_asset WHERE home = homes.home LIMIT 1000 + $4
) housed, LATERAL (
    SELECT id, fqn, kind FROM visible_asset
    WHERE id = housed.id AND lower(replace(housed.fqn, '"', '')) LIKE ALL (ARRAY(SELECT lower(unnest($2::text[]))))
    OFFSET 0
) a
WHERE lower(home) LIKE ANY (ARRAY(SELECT lower(unnest($1::text[])))) AND housed.id <> ALL ($3) LIMIT $4

-- name: columns
SELECT a.*, matching.name FROM (
    SELECT name FROM column_name WHERE name = $1
    UNION ALL
    SELECT name FROM column_name WHERE ctid < '(16,0)' AND name || '' LIKE $2 AND name || '' <> $1
    UNION ALL
    SELECT name FROM column_name WHERE $3 AND name LIKE $2 AND name || '' <> $1 AND (ctid < '(16,0)') IS FALSE
) matching,
    LATERAL (
        SELECT id FROM content WHERE ctid < '(8,0)' AND matching.name = ANY (column_names)
        UNION ALL
        SELECT id FROM content WHERE column_names @> ARRAY[matching.name COLLATE "default"] AND (ctid < '(8,0)') IS FALSE
    ) c,
    LATERAL (SELECT subject AS id FROM observation WHERE profile = c.id AND profile <> 0 OFFSET 0) named, {asset}
LIMIT $4

-- name: pipelines
SELECT p.* FROM (
    SELECT id FROM pipeline WHERE label_key = $1
    UNION ALL
    SELECT id FROM pipeline WHERE ctid < '(16,0)' AND lower(label) || '' LIKE (SELECT lower($2))
    UNION ALL
    SELECT id FROM pipeline WHERE $3 AND lower(label) LIKE lower($2)
) named, LATERAL (SELECT id, fqn, namespace, name FROM named_pipeline WHERE id = named.id OFFSET 0) p
WHERE lower(replace(p.fqn, '"', '')) LIKE ALL (ARRAY(SELECT lower(unnest($4::text[]))))
    AND EXISTS (SELECT FROM visible_variant WHERE pipeline = p.id OFFSET 0)
LIMIT $5
