-- name: variants
-- `edges` has the source and target of each current edge between the variant's assets, in its pipeline.
SELECT id, job, pipeline, last_seen, reports, kept_attempts_ended IS NOT NULL AS completed, used.assets, ARRAY(
    SELECT ARRAY[source, target] FROM unnest(used.written) written, LATERAL (
        SELECT source, target FROM visible_edge
        WHERE target = written AND pipeline = v.pipeline AND source = ANY (used.assets) AND current OFFSET 0
    ) e
) AS edges
FROM variant v, LATERAL (
    SELECT coalesce(array_agg(asset), '{}') AS assets, array_agg(asset) FILTER (WHERE flow IS NOT NULL) AS written
    FROM asset_use WHERE variant = v.id
) used
WHERE id = ANY ($1)

-- name: addresses
SELECT a.id, a.kind, a.namespace, a.name, b.asset, s.fqn
FROM address a JOIN binding b ON b.address = a.id JOIN asset s ON s.id = b.asset
WHERE a.id = ANY ($1) AND a.name ~ $2
