-- name: write
-- This is one statement, because for a small batch the round trips cost more than the rows.
WITH needed_again AS (
    -- The next two wait for this, so that retention cannot delete a row between their finding it and the commit.
    DELETE FROM unused_evidence WHERE id = ANY (ARRAY(SELECT id FROM unnest($1::address[])) || $2::bigint[]) RETURNING id
), addresses AS (
    INSERT INTO address SELECT * FROM unnest($1::address[]) WHERE (SELECT count(*) FROM needed_again) >= 0
    ON CONFLICT DO NOTHING RETURNING id
), contents AS (
    INSERT INTO content (id, body, column_names, tags, words)
    SELECT id, body, string_to_array(names, E'\n'), string_to_array(tags, E'\n'), array_to_tsvector(string_to_array(words, ' '))
    FROM unnest($2::bigint[], $3::bytea[], $4::text[], $15::text[], $16::text[]) new (id, body, names, tags, words)
    WHERE (SELECT count(*) FROM needed_again) >= 0
    ON CONFLICT DO NOTHING RETURNING column_names
), column_names AS (
    INSERT INTO column_name
    SELECT DISTINCT unnest(column_names) COLLATE "C" FROM contents ORDER BY 1 ON CONFLICT DO NOTHING
), queries AS (
    -- The date lets retention find texts that no run has used since.
    INSERT INTO query (id, text)
    SELECT * FROM unnest($5::query_fact[]) new
    WHERE NOT EXISTS (SELECT FROM query WHERE id = new.id AND last_arrived >= current_date OFFSET 0)
    ON CONFLICT (id) DO UPDATE SET last_arrived = excluded.last_arrived
), observations AS (
    INSERT INTO observation AS old (
        subject, location, role, version, namespace, job, token, profile, ahead, first_seen, last_seen
    )
    SELECT * FROM unnest($6::observation_fact[])
    ON CONFLICT ON CONSTRAINT observation_pkey DO UPDATE
    SET first_seen = least(old.first_seen, excluded.first_seen), last_seen = greatest(old.last_seen, excluded.last_seen)
    RETURNING subject, location, role, version, namespace, ahead, xmax = 0 AS inserted
), renaming AS (
    -- Names depend on which addresses are listed and linked, on which job namespaces write them, and on which job
    -- namespaces link one table to another. So a further job that reads a known table gives the binder nothing to name.
    -- The subqueries see the table as it was before this statement.
    SELECT subject, location
    FROM (SELECT DISTINCT subject, location, role, version, namespace FROM observations WHERE inserted) new
    WHERE CASE WHEN role = 1 AND (location = 0 OR NOT EXISTS (
        SELECT FROM address WHERE id = new.location AND kind = 'table' OFFSET 0
    )) THEN NOT EXISTS (
        SELECT FROM observation o
        WHERE (o.subject, o.location, o.version) = (new.subject, new.location, new.version) AND o.role > 0 OFFSET 0
    ) ELSE NOT EXISTS (
        SELECT FROM observation o
        WHERE (o.subject, o.location, o.role, o.version, o.namespace)
            = (new.subject, new.location, new.role, new.version, new.namespace)
        OFFSET 0
    ) END
    -- The binder keeps track of symlinks that are dated ahead, and must see the true one that follows such a symlink.
    UNION
    SELECT subject, location FROM observations new
    WHERE location <> 0 AND (ahead OR inserted AND EXISTS (SELECT FROM postponed_symlink WHERE location = new.location OFFSET 0))
), schema_changes AS (
    -- SQL may have been read with a schema that this outdates, or have sought a table that is now listed.
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT coalesce($9, now()), 'schema', array_agg(subject), false FROM (
        SELECT subject FROM observations WHERE inserted
        UNION
        SELECT subject FROM unnest($6::observation_fact[]) new
        WHERE profile <> 0 AND (SELECT EXISTS (SELECT FROM schema_watch)) AND (
            SELECT profile = ANY (profiles) OR first_seen <= settled_at FROM schema_watch WHERE address = subject
        )
    ) described
    WHERE EXISTS (SELECT FROM sql_reading) HAVING count(*) > 0
    RETURNING pg_notify('lineway_work', 'sql')
), runs AS (
    INSERT INTO run AS old (
        key, namespace, run_id, reports, listed_at, first_time, tokens, last_time, job, parent, pipeline_claim, state,
        application, child_failed, mentioned_as, query, failure, read, written, notes, children_pipeline, triggered_by,
        failed_at, streaming_at, ended_as, try_number, map_index, variant, pipeline
    )
    SELECT *, (SELECT bit_xor(report) FROM unnest(reports) report), pipeline_claim & ((1::bigint << 60) - 1)
    FROM unnest($7::run_fact[])
    ON CONFLICT (key) DO UPDATE SET
        (reports, variant) = (
            SELECT coalesce(array_agg(DISTINCT report), '{}'), bit_xor(DISTINCT report) # coalesce(old.placement, 0)
            FROM unnest(old.reports || excluded.reports) report
        ),
        tokens = CASE
            WHEN old.tokens @> excluded.tokens THEN old.tokens
            ELSE ARRAY(SELECT DISTINCT unnest(old.tokens || excluded.tokens) ORDER BY 1)
        END,
        previous_variant = old.variant,
        listed_at = least(old.listed_at, excluded.listed_at),
        first_time = least(old.first_time, excluded.first_time),
        last_time = greatest(old.last_time, excluded.last_time),
        last_arrived = excluded.last_arrived,
        job = greatest(old.job, excluded.job),
        -- The top bits of a claim are its rank. A DAG has the rank 7.
        parent = CASE
            WHEN greatest(old.pipeline_claim, excluded.pipeline_claim) >> 60 = 7 THEN NULL
            ELSE greatest(old.parent, excluded.parent)
        END,
        pipeline_claim = stronger_claim(old.pipeline_claim, excluded.pipeline_claim),
        pipeline = CASE
            WHEN old.placement IS NOT NULL THEN old.pipeline
            ELSE stronger_claim(old.pipeline_claim, excluded.pipeline_claim) & ((1::bigint << 60) - 1)
        END,
        children_pipeline = CASE
            WHEN old.children_pipeline <> excluded.children_pipeline THEN -1
            ELSE coalesce(old.children_pipeline, excluded.children_pipeline)
        END,
        triggered_by = greatest(old.triggered_by, excluded.triggered_by),
        failed_at = greatest(old.failed_at, excluded.failed_at),
        streaming_at = greatest(old.streaming_at, excluded.streaming_at),
        ended_as = greatest(old.ended_as, excluded.ended_as),
        try_number = greatest(old.try_number, excluded.try_number),
        map_index = greatest(old.map_index, excluded.map_index),
        state = greatest(old.state, excluded.state),
        application = greatest(old.application, excluded.application),
        child_failed = greatest(old.child_failed, excluded.child_failed),
        mentioned_as = greatest(old.mentioned_as, excluded.mentioned_as),
        query = greatest(old.query, excluded.query),
        failure = greatest(old.failure, excluded.failure),
        read = greatest(old.read, excluded.read),
        written = greatest(old.written, excluded.written),
        notes = CASE WHEN excluded.notes IS NULL THEN old.notes ELSE ARRAY(
            SELECT DISTINCT ON (get_byte(note, 0)) note FROM unnest(old.notes || excluded.notes) note
            ORDER BY get_byte(note, 0), note DESC
        ) END
    RETURNING key, parent, pipeline, children_pipeline, variant, previous_variant, first_time,
        placement IS NOT NULL OR children_pipeline = -1 OR (pipeline_claim > 0 AND children_pipeline <> pipeline) AS disputed
), to_place AS (
    -- A child's event also writes its parent's row, so whichever of the two comes last sees that they disagree.
    INSERT INTO work (accepted_at, kind, ids, bulk)
    SELECT coalesce($9, now()), 'run', array_agg(run_number(key)), false FROM runs
    WHERE disputed OR (
        parent IS NOT NULL
        AND (variant IS DISTINCT FROM previous_variant OR parent IN (SELECT key FROM runs WHERE disputed))
        AND parent || int8send(pipeline) NOT IN (
            SELECT key || int8send(children_pipeline) FROM runs WHERE children_pipeline IS NOT NULL AND disputed IS NOT TRUE
        )
    )
    HAVING count(*) > 0
), changed AS (
    SELECT coalesce(array_agg(id), '{}') AS variants, coalesce(array_agg(since), '{}') AS since FROM (
        SELECT id, min(first_time) AS since FROM (
            SELECT variant AS id, first_time FROM runs WHERE variant IS NOT NULL
            UNION ALL SELECT previous_variant, first_time FROM runs WHERE previous_variant <> variant
        ) touched WHERE first_time IS NOT NULL GROUP BY id
    ) earliest
), chunks AS (
    INSERT INTO chunk (id, events, first_time, last_time, runs, body)
    -- The id is mixed with the latest retraction's, so that retracted events which are sent again count as new arrivals.
    SELECT id # (SELECT coalesce(max(id), 0) FROM retraction), events, first_time, last_time, runs, body
    FROM unnest($8::chunk_fact[]) ON CONFLICT DO NOTHING
)
SELECT enqueue(
    $9,
    false,
    addresses => ARRAY(
        SELECT id FROM addresses UNION SELECT subject FROM renaming UNION SELECT location FROM renaming WHERE location <> 0
    ) || $10::bigint[],
    locations => ARRAY(SELECT DISTINCT location FROM observations WHERE location <> 0) || $11::bigint[],
    leaves => $12,
    variants => variants || $13::bigint[],
    corrected => $14,
    since => since
) FROM changed

-- name: advance
-- Only forwards: a writer that was frozen may wake with a batch that another has since passed.
INSERT INTO consumer_offset AS old SELECT * FROM unnest($1::consumer_offset[])
ON CONFLICT (topic, partition) DO UPDATE SET next_offset = excluded.next_offset, mark = excluded.mark
WHERE excluded.next_offset > old.next_offset
