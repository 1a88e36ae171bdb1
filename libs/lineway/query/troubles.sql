-- name: troubled
-- This gives the $1 troubled assets that were written last. Those that were never written come before them.
SELECT s.asset FROM (
    SELECT asset FROM asset_state WHERE causes <> ARRAY[]::text[] ORDER BY last_write DESC, asset OFFSET 0
) s
WHERE EXISTS (SELECT FROM visible_asset WHERE id = s.asset AND fqn_key <> 0 OFFSET 0) LIMIT $1
