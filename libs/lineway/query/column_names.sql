-- name: read
SELECT DISTINCT unnest(columns_read) AS name FROM asset_use WHERE asset = $1 AND columns_read IS NOT NULL
