-- name: forget_unit
-- The unit has missed a change, so it must next be derived whole. This returns a variant that writes it.
WITH forgotten AS (UPDATE unit SET steady = false, flow = NULL WHERE target = $1 AND pipeline = $2)
SELECT variant FROM asset_use WHERE asset = $1 AND pipeline = $2 AND flow IS NOT NULL ORDER BY dated DESC LIMIT 1

-- name: unbound_name
SELECT concat(namespace, CASE WHEN kind <> 'path' THEN '.' END, name) FROM address
WHERE id = $1 AND NOT EXISTS (SELECT FROM binding WHERE address = $1)

-- name: bind_as_given
WITH made AS (
    INSERT INTO asset (id, fqn_key, kind, service, fqn, observed, waiting)
    SELECT nextval('asset_id'), $3, kind, namespace, $2, true, false FROM address WHERE id = $1 RETURNING id
)
INSERT INTO binding (address, own_key, asset, contested) SELECT $1, $1, id, false FROM made ON CONFLICT DO NOTHING

-- name: variant_naming
-- This finds a variant of a job that named the address. A new variant is still in the queue, waiting for its addresses.
WITH jobs AS (
    (SELECT job FROM observation WHERE subject = $1 LIMIT 1)
    UNION (SELECT job FROM observation WHERE location = $1 AND location <> 0 LIMIT 1)
)
SELECT queued.id FROM work, unnest(ids) queued (id)
WHERE kind = 'variant' AND (SELECT job FROM run WHERE variant = queued.id LIMIT 1) IN (TABLE jobs)
UNION ALL SELECT v.id FROM jobs, LATERAL (SELECT id FROM variant WHERE job = jobs.job OFFSET 0) v
LIMIT 1
