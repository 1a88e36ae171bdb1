-- name: troubled
-- This gives the $1 troubled assets that were written last. Those that were never written come before them.
SELECT s.asset FROM (
    SELECT asset FROM asset_state WHERE causes <> ARRAY[]::text[] ORDER BY last_write DESC, asset OFFSET 0
) s
WHERE EXISTS (SELECT FROM visible_asset WHERE id = s.asset AND fqn_key <> 0 OFFSET 0) LIMIT $1

-- name: sources
-- This gives, for each of the assets $1, those among them that it is made from.
SELECT given.asset, ARRAY(
    SELECT source FROM (SELECT source FROM visible_edge WHERE target = given.asset AND superseded_at IS NULL OFFSET 0) e
    WHERE source = ANY ($1)
) AS sources
FROM unnest($1::bigint[]) given (asset)
