-- name: entries
SELECT subject, location, (SELECT body FROM content WHERE id = profile) FROM observation WHERE subject = ANY ($1)

-- name: forget_history
DELETE FROM catalog_history WHERE subject = ANY ($1)

-- name: date_columns
-- Unchanged columns lengthen the latest row of their table, unless that says that the table was dropped.
WITH listed AS (
    SELECT new.*, CASE WHEN new.unchanged AND NOT latest.dropped THEN latest.first_seen ELSE $5 END AS first_seen
    FROM unnest($1::bigint[], $2::bigint[], $3::boolean[]) new (subject, profile, unchanged) LEFT JOIN LATERAL (
        SELECT first_seen, dropped FROM catalog_history WHERE subject = new.subject ORDER BY first_seen DESC LIMIT 1
    ) latest ON true
)
INSERT INTO catalog_history (subject, first_seen, last_seen, profile, role, dropped)
SELECT subject, first_seen, $5, profile, $4, false FROM listed
ON CONFLICT (subject, first_seen) DO UPDATE SET last_seen = excluded.last_seen, role = excluded.role

-- name: mark_dropped
-- The role 3 is that of a crawl. What only a person has registered may be hidden from the crawler, so it is left alone.
INSERT INTO catalog_history (subject, first_seen, last_seen, profile, role, dropped)
SELECT a.id, $4, $4, 0, latest.role, true
FROM address a, LATERAL (SELECT * FROM catalog_history WHERE subject = a.id ORDER BY first_seen DESC LIMIT 1) latest
WHERE a.registered AND a.kind = 'table' AND latest.role = 3 AND NOT latest.dropped AND latest.last_seen < $3
    AND EXISTS (
        SELECT FROM unnest($1::text[], $2::text[]) place (service, prefix)
        WHERE a.namespace = place.service AND starts_with(a.name, place.prefix)
    )
RETURNING subject

-- name: register_services
INSERT INTO catalog_service AS old SELECT * FROM unnest($1::catalog_service[])
ON CONFLICT (name) DO UPDATE SET namespaces = ARRAY(
    SELECT unnest(excluded.namespaces) UNION SELECT unnest(old.namespaces) WHERE $2 ORDER BY 1
)

-- name: queue_watched
-- Columns that are only dated anew can outrank what a job has written meanwhile, and SQL may have been read with that.
INSERT INTO work (accepted_at, kind, ids, bulk)
SELECT now(), 'schema', array_agg(address), false FROM schema_watch WHERE address = ANY ($1) HAVING count(*) > 0
