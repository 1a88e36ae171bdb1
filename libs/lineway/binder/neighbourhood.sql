-- name: addresses
-- For a bound address that competes for no location, this lists at most $2 locations. The recursion steps from one
-- location to the next in the index, however many jobs have observed each. A refused location counts as none, or 0.
SELECT a.*, b.*,
    ARRAY(
        WITH RECURSIVE locations (location) AS (
            SELECT (SELECT location FROM observation WHERE subject = a.id ORDER BY 1 LIMIT 1)
            UNION ALL
            SELECT (SELECT location FROM observation WHERE subject = a.id AND location > l.location ORDER BY 1 LIMIT 1)
            FROM locations l WHERE location IS NOT NULL
        )
        SELECT CASE WHEN location = 0 OR is_tangled(location) THEN 0 ELSE location END FROM locations
        WHERE location IS NOT NULL LIMIT CASE WHEN NOT b.competes THEN $2::bigint END
    ) AS locations,
    (SELECT max(profile) FROM observation WHERE subject = a.id AND a.registered) AS catalog_profile
FROM address a LEFT JOIN binding b ON b.address = a.id WHERE a.id = ANY ($1)

-- name: symlinks
-- What is dated over a day ahead does not count yet, and `due` is the earliest of those dates. The role 1 is a reader's,
-- and 2 a writer's.
SELECT location, subject AS table,
    CASE WHEN role = 1 THEN namespace END AS reader, CASE WHEN role = 2 THEN nullif(namespace, 0) END AS writer,
    max(CASE WHEN last_seen <= horizon THEN last_seen WHEN first_seen <= horizon THEN first_seen END) AS last_seen,
    min(CASE WHEN first_seen > horizon THEN first_seen WHEN last_seen > horizon THEN last_seen END) AS due
FROM observation, supersede_horizon() horizon
WHERE location = ANY ($1) AND location <> 0 GROUP BY 1, 2, 3, 4 HAVING NOT is_tangled(location)

-- name: writers
SELECT address, unnest(ARRAY[lowest, highest]) AS namespace FROM unnest($1::bigint[]) address, LATERAL (
    SELECT min(namespace) AS lowest, max(namespace) AS highest FROM observation
    WHERE subject = address AND role = 2 AND namespace <> 0
) written
WHERE lowest IS NOT NULL

-- name: chained
-- This lists the addresses $1, and then at most $2 that table-to-table symlinks chain to them.
WITH RECURSIVE chained (id) AS (
    SELECT unnest($1::bigint[])
    UNION
    SELECT link.other FROM chained, LATERAL (
        SELECT location, location AS other FROM observation WHERE subject = chained.id AND location <> 0
        UNION
        SELECT location, subject FROM observation WHERE location = chained.id AND location <> 0
    ) link
    WHERE (SELECT kind FROM address WHERE id = link.location) = 'table' AND NOT is_tangled(link.location)
)
SELECT ARRAY(SELECT id FROM chained LIMIT cardinality($1) + $2)

-- name: catalog_entries
SELECT * FROM address a
WHERE leaf = ANY ($1) AND registered AND kind = 'table' AND EXISTS (SELECT FROM observation WHERE subject = a.id OFFSET 0)

-- name: namesakes
-- This lists the addresses with the keys $1, but at most $2 of each group of siblings. The recursion steps from one
-- group to the next.
WITH RECURSIVE groups (key, sibling_key) AS (
    SELECT key, (SELECT sibling_key FROM binding WHERE own_key = key ORDER BY 1 LIMIT 1) FROM unnest($1::bigint[]) key
    UNION ALL
    SELECT key, (SELECT sibling_key FROM binding WHERE own_key = g.key AND sibling_key > g.sibling_key ORDER BY 1 LIMIT 1)
    FROM groups g WHERE sibling_key IS NOT NULL
)
SELECT sibling_key, ARRAY(
    SELECT address FROM binding WHERE own_key = g.key AND sibling_key = g.sibling_key
    LIMIT CASE WHEN g.sibling_key <> 0 THEN $2::bigint END
) AS addresses
FROM groups g WHERE sibling_key IS NOT NULL
