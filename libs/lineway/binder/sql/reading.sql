-- name: variants
SELECT v.id, v.reports, v.first_seen, v.last_seen, r.version, r.findings, r.locations, r.fingerprint
FROM variant v, LATERAL (SELECT * FROM sql_reading WHERE variant = v.id OFFSET 0) r WHERE v.id = ANY ($1)

-- name: addresses
SELECT * FROM address WHERE id = ANY ($1)

-- name: assets
SELECT address, asset FROM binding WHERE address = ANY ($1)

-- name: look_up
SELECT wanted.namespace AS listed_by, a.* FROM unnest($1::bigint[], $2::bigint[]) wanted (namespace, leaf), LATERAL (
    SELECT * FROM address WHERE leaf = wanted.leaf AND NOT registered AND kind = 'table' OFFSET 0
) a
WHERE EXISTS (SELECT FROM observation WHERE subject = a.id AND namespace + 0 = wanted.namespace OFFSET 0)
