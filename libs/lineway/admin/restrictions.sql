-- name: list
SELECT assets, groups, coalesce(matched, 0) AS matched FROM restriction LEFT JOIN (
    SELECT restriction AS id, count(*) AS matched FROM restricted_asset
    WHERE EXISTS (SELECT FROM binding WHERE binding.asset = restricted_asset.asset) GROUP BY 1
) marks USING (id)
ORDER BY id

-- name: stored
SELECT assets, groups FROM restriction ORDER BY id

-- name: remove_others
DELETE FROM restriction WHERE assets <> ALL ($1)

-- name: store
-- This returns the restrictions that are new. A pattern that stays keeps its id, and with it its marks.
WITH wanted AS (
    SELECT * FROM jsonb_to_recordset($1) AS wanted (assets text, groups text[])
), regrouped AS (
    UPDATE restriction r SET groups = wanted.groups FROM wanted WHERE r.assets = wanted.assets
), added AS (
    INSERT INTO restriction (assets, groups) SELECT * FROM wanted ON CONFLICT DO NOTHING RETURNING id
)
SELECT ARRAY(SELECT id FROM added)

-- name: mark_assets
SELECT mark_assets(ARRAY(SELECT address FROM binding), $1) IS NOT NULL

-- name: announce
-- This tells the publisher that the graph has changed, and keeps binders from committing a pipeline meanwhile.
UPDATE binder_state SET passes = passes + 1

-- name: mark_pipelines
SELECT mark_pipelines(ARRAY(SELECT id FROM pipeline))
