-- name: load
-- A variant with no row yet borrows from another of its job: from one of the changed variants, $4, that has lost its
-- last run, or else from one with the same script.
WITH emptied AS MATERIALIZED (
    SELECT variant, job, findings, locations FROM sql_reading r
    WHERE variant = ANY ($4) AND findings IS NOT NULL AND job + 0 = ANY ($2)
        AND NOT EXISTS (SELECT FROM run WHERE variant = r.variant OFFSET 0)
)
SELECT wanted.variant, own.version IS NOT NULL AS is_read, lender.variant AS lender,
    coalesce(own.locations, lender.locations) AS locations,
    (SELECT body FROM sql_analysis WHERE id = coalesce(own.findings, lender.findings))
FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) wanted (variant, job, script)
LEFT JOIN LATERAL (SELECT * FROM sql_reading WHERE variant = wanted.variant OFFSET 0) own ON true
LEFT JOIN LATERAL (
    SELECT * FROM emptied WHERE own.variant IS NULL AND job = wanted.job
    UNION ALL
    SELECT variant, job, findings, locations FROM sql_reading
    WHERE own.variant IS NULL AND job = wanted.job AND script = wanted.script AND findings IS NOT NULL
    LIMIT 1
) lender ON true

-- name: add_waiting
-- A variant that has a row already is read again if retention has deleted its findings.
WITH waiting AS (
    SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[]) waiting (variant, job, script, lender)
), borrowed AS (
    INSERT INTO sql_table (variant, address, reads, makes, result, absent)
    SELECT w.variant, t.address, t.reads, t.makes, t.result, t.absent
    FROM waiting w, LATERAL (SELECT * FROM sql_table WHERE variant = w.lender OFFSET 0) t
    ON CONFLICT DO NOTHING
)
INSERT INTO sql_reading AS old (variant, job, script, findings, locations)
SELECT w.variant, w.job, w.script, lender.findings, lender.locations
FROM waiting w LEFT JOIN LATERAL (SELECT * FROM sql_reading WHERE variant = w.lender OFFSET 0) lender ON true
ON CONFLICT (variant) DO UPDATE SET version = NULL, fingerprint = NULL
WHERE old.version IS NOT NULL AND NOT EXISTS (SELECT FROM sql_analysis WHERE id = old.findings)

-- name: follow
WITH readings AS MATERIALIZED (
    SELECT r.variant, v.id IS NULL AS gone,
        v.first_seen <> r.first_seen OR v.last_seen < r.last_seen OR (v.last_seen > r.last_seen AND NOT r.settled) AS retimed
    FROM sql_reading r
    LEFT JOIN LATERAL (SELECT id, first_seen, last_seen FROM variant WHERE id = r.variant OFFSET 0) v ON true
    WHERE r.variant = ANY ($1)
), dropped AS (
    DELETE FROM sql_reading WHERE variant = ANY (ARRAY(SELECT variant FROM readings WHERE gone)) RETURNING variant
)
SELECT ARRAY(SELECT variant FROM readings WHERE retimed) AS retimed, ARRAY(
    SELECT DISTINCT t.address FROM dropped,
        LATERAL (SELECT address FROM sql_table WHERE variant = dropped.variant AND makes OFFSET 0) t
) AS unmade

-- name: queue_outdated
-- Whoever starts while this work is queued leaves it at that.
INSERT INTO work (accepted_at, kind, ids, bulk)
SELECT now(), 'sql', array_agg(variant), true
FROM (SELECT variant, (row_number() OVER () - 1) / $2 AS part FROM sql_reading WHERE version <> $1) outdated
WHERE NOT EXISTS (SELECT FROM work WHERE bulk AND kind = 'sql' AND tries = 0 AND size > 1)
GROUP BY part
