-- name: addresses
SELECT a.*, b.own_key, b.asset, b.contested
FROM address a LEFT JOIN binding b ON b.address = a.id WHERE a.id = ANY ($1)

-- name: observations
SELECT subject, location, max(last_seen), max(profile) FROM observation WHERE subject = ANY ($1) GROUP BY 1, 2

-- name: catalog_entries
SELECT * FROM address a
WHERE leaf = ANY ($1) AND registered AND kind = 'table' AND EXISTS (SELECT FROM observation WHERE subject = a.id OFFSET 0)

-- name: neighbours
SELECT ARRAY(SELECT address FROM binding WHERE own_key = ANY ($1))
    || ARRAY(SELECT subject FROM observation WHERE location = ANY ($2) AND location <> 0)
