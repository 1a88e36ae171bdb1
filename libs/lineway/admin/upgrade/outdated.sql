-- name: drop_observations
-- Catalog entries, which are observations of registered addresses, come from no event and stay.
-- A row that began with expired events and ended with archived ones is cut short where the new evidence takes over.
WITH old AS MATERIALIZED (
    SELECT o.ctid AS place, o.first_seen BETWEEN $3 AND $4 OR coalesce(new.same_start AND new.reaches_end, false) AS redone,
        new.takes_over
    FROM observation o LEFT JOIN LATERAL (
        SELECT bool_or(first_seen = o.first_seen) AS same_start, bool_or(last_seen >= o.last_seen) AS reaches_end,
            min(first_seen) FILTER (WHERE first_seen > o.first_seen AND o.last_seen BETWEEN first_seen AND last_seen)
                AS takes_over
        FROM (
            SELECT first_seen, last_seen FROM observation
            WHERE subject = o.subject AND version = $5 AND location = ANY (
                o.location || ARRAY(SELECT new FROM renamed_address WHERE old = o.location)
            )
            UNION ALL
            SELECT first_seen, last_seen FROM renamed_address JOIN observation ON subject = new
            WHERE old = o.subject AND version = $5
        ) redone
        WHERE o.first_seen NOT BETWEEN $3 AND $4
    ) new ON true
    WHERE o.ctid >= $1 AND o.ctid < $2 AND o.version < $5
        AND NOT EXISTS (SELECT FROM address WHERE id = o.subject AND registered OFFSET 0)
), dropped AS (
    DELETE FROM observation WHERE ctid = ANY (ARRAY(SELECT place FROM old WHERE redone)) RETURNING subject, location
), cut_short AS (
    UPDATE observation o SET last_seen = takes_over - interval '1 microsecond' FROM old
    WHERE o.ctid = old.place AND NOT redone AND takes_over IS NOT NULL
    RETURNING subject, location
)
SELECT * FROM dropped UNION SELECT * FROM cut_short

-- name: drop_declarations
-- Redoing an event renews the arrival of its row, or makes another row. Manual edges and views, which have a
-- state, come from no event and stay.
DELETE FROM run r
WHERE ctid >= $1 AND ctid < $2 AND run_id IS NULL AND state IS NULL AND last_arrived < $5
    AND NOT EXISTS (SELECT FROM correction WHERE kind = 'add-edge' AND subject = r.variant OFFSET 0)
    AND (first_time BETWEEN $3 AND $4 OR EXISTS (
        SELECT FROM variant v, LATERAL (SELECT * FROM run WHERE variant = v.id AND first_time = r.first_time OFFSET 0) new
        WHERE v.job = r.job AND new.run_id IS NULL AND new.last_arrived >= $5 AND new.last_time >= r.last_time
        OFFSET 0
    ))
RETURNING variant
