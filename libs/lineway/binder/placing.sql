-- name: keys
SELECT ARRAY(
    SELECT key FROM unnest($1::bigint[]) number, LATERAL (
        SELECT key FROM run WHERE key BETWEEN int8send(number) AND int8send(number) || int8send(-1) OFFSET 0
    ) found
)

-- name: lock
-- UNION visits each run once, which also ends a cycle. A row that a writer held is returned as that writer left it.
WITH RECURSIVE line (key, parent) AS (
    SELECT key, parent FROM run WHERE key = ANY ($1)
    UNION
    SELECT above.* FROM line, LATERAL (SELECT key, parent FROM run WHERE key = line.parent OFFSET 0) above
)
SELECT r.*, followed.parent AS parent_followed
FROM (SELECT * FROM (SELECT * FROM line LIMIT $2) nearest ORDER BY key OFFSET 0) followed, LATERAL (
    SELECT key, parent, reports, first_time, pipeline_claim & ((1::bigint << 60) - 1) AS claimed, variant, placement,
        children_pipeline, passed_down
    FROM run WHERE key = followed.key FOR UPDATE
) r

-- name: names
SELECT DISTINCT unruled, namespace, name FROM placement WHERE unruled = ANY ($1)

-- name: update
UPDATE run SET (placement, pipeline, variant, children_pipeline, passed_down)
    = (new.placement, new.pipeline, new.variant, new.children_pipeline, new.passed_down)
FROM unnest($1::bytea[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
    new (key, placement, pipeline, variant, children_pipeline, passed_down)
WHERE run.ctid = (SELECT ctid FROM run WHERE key = new.key)

-- name: queue_descendants
-- This queues all the runs below $2, except those in $3, which have just been placed. Over $4 of them are bulk work.
WITH RECURSIVE below (key) AS (
    SELECT unnest($2::bytea[])
    UNION
    SELECT child.key FROM below, LATERAL (SELECT key FROM run WHERE parent = below.key OFFSET 0) child
), queued AS (
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT $1, 'descendant', array_agg(run_number(key)), count(*) OVER () > 1 FROM (
        SELECT key, (row_number() OVER () - 1) / $4 AS part FROM (TABLE below EXCEPT SELECT unnest($3::bytea[])) unplaced
    ) numbered GROUP BY part
    RETURNING bulk
)
SELECT pg_notify('lineway_work', bulk::text) FROM queued GROUP BY bulk
