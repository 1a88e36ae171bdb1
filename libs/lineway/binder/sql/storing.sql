-- name: update
-- This returns the variants that are still there. Their rows are locked in order, so that two binders cannot deadlock.
WITH locked AS MATERIALIZED (
    SELECT variant FROM sql_reading WHERE variant = ANY ($2) ORDER BY variant FOR UPDATE
), updated AS (
    UPDATE sql_reading r SET (version, tables_named, findings, locations, first_seen, last_seen, settled, fingerprint)
        = ($1, new.tables_named, new.findings, new.locations, new.first_seen, new.last_seen, new.settled, new.fingerprint)
    FROM unnest(
        $2::bigint[], $3::bigint[], $4::bigint[], $5::bytea[], $6::timestamptz[], $7::timestamptz[], $8::boolean[], $9::bigint[]
    ) new (variant, tables_named, findings, locations, first_seen, last_seen, settled, fingerprint)
    WHERE r.variant = new.variant AND (SELECT count(*) FROM locked) > 0
    RETURNING r.variant
)
SELECT ARRAY(SELECT variant FROM updated)

-- name: clear
-- This returns the addresses that the variants had made.
WITH tables AS (DELETE FROM sql_table WHERE variant = ANY ($1) RETURNING address, makes),
    leaves AS (DELETE FROM sql_leaf WHERE variant = ANY ($1))
SELECT ARRAY(SELECT address FROM tables WHERE makes)

-- name: add_leaves
INSERT INTO sql_leaf (leaf, variant) SELECT * FROM unnest($1::bigint[], $2::bigint[])
