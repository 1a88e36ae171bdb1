-- The change feed, the state of each asset, and who is told of it.
-- depends: 0018_restrictions

-- migrate: apply
-- A transaction notes its changes here, without a lock. `number_changes` moves them to the feed once they are committed.
CREATE TABLE new_change (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    type text NOT NULL,
    -- A row stands for one change of each of these assets, or else for one change of `run`.
    assets bigint[] NOT NULL DEFAULT '{}',
    -- For edges, these two run parallel to `assets`, which are the targets.
    sources bigint[] NOT NULL DEFAULT '{}',
    pipelines bigint[] NOT NULL DEFAULT '{}',
    run bytea,
    -- This gives the name that each id had at the time.
    names jsonb NOT NULL DEFAULT '{}',
    detail jsonb NOT NULL DEFAULT '{}'
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);

-- `position` is that of the row's last change.
CREATE TABLE feed (position bigint PRIMARY KEY, LIKE new_change);
CREATE INDEX feed_failure ON feed (position) WHERE type = 'run.failed';

CREATE TABLE feed_state (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    numbered bigint NOT NULL DEFAULT 0,
    expired bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);
INSERT INTO feed_state DEFAULT VALUES;

-- Kafka has the changes up to this position.
CREATE TABLE feed_topic (only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row), position bigint NOT NULL DEFAULT 0);
INSERT INTO feed_topic DEFAULT VALUES;

-- Positions are given under a lock that lasts until the commit, so no reader sees one before all lower ones.
CREATE FUNCTION number_changes() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    latest bigint;
BEGIN
    IF EXISTS (SELECT FROM new_change) THEN
        -- Binders do not wait for the disk. This commit does, and so no crash can undo a change that has a position.
        PERFORM set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
        SELECT numbered INTO latest FROM feed_state FOR UPDATE;
        WITH taken AS (
            DELETE FROM new_change WHERE id = ANY (ARRAY(SELECT id FROM new_change ORDER BY id LIMIT 5000)) RETURNING *
        ), added AS (
            INSERT INTO feed SELECT latest + sum(greatest(cardinality(assets), 1)) OVER (ORDER BY id), * FROM taken
            RETURNING position
        )
        UPDATE feed_state SET numbered = coalesce((SELECT max(position) FROM added), latest);
    END IF;
    RETURN (SELECT numbered FROM feed_state);
END
$$;

CREATE TYPE edge_change AS (type text, source bigint, target bigint, pipeline bigint);

CREATE FUNCTION note_edge_changes(changes edge_change[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO new_change (type, assets, sources, pipelines, names)
    SELECT type, targets, sources, pipelines, (
        SELECT coalesce(jsonb_object_agg(id, name), '{}') FROM (
            SELECT id, (SELECT fqn FROM asset WHERE id = used.id) FROM (SELECT DISTINCT unnest(targets || sources)) used (id)
            UNION ALL
            SELECT id, (SELECT fqn FROM named_pipeline WHERE id = used.id) FROM (SELECT DISTINCT unnest(pipelines)) used (id)
        ) named (id, name)
    )
    FROM (
        SELECT type, array_agg(target) AS targets, array_agg(source) AS sources, array_agg(pipeline) AS pipelines
        FROM unnest(changes) WITH ORDINALITY GROUP BY type, ordinality / 2000
    ) parts;
END
$$;

-- An edge counts while it is shown and not superseded. A run that only repeats edges writes none, so it never gets here.
CREATE FUNCTION note_changed_edges() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changes edge_change[];
BEGIN
    IF TG_OP = 'UPDATE' THEN
        changes := ARRAY(
            SELECT (
                CASE sum(side) WHEN 1 THEN 'edge.added' WHEN -1 THEN 'edge.removed' ELSE 'edge.changed' END,
                source, target, pipeline
            )::edge_change
            FROM (SELECT 1 AS side, * FROM new_rows UNION ALL SELECT -1, * FROM old_rows) both_sides
            WHERE superseded_at IS NULL AND NOT waiting AND NOT suppressed
            GROUP BY source, target, pipeline HAVING sum(side) <> 0 OR count(DISTINCT columns) > 1
        );
    ELSE
        changes := ARRAY(
            SELECT (TG_ARGV[0], source, target, pipeline)::edge_change FROM changed_rows
            WHERE superseded_at IS NULL AND NOT waiting AND NOT suppressed
        );
    END IF;
    IF cardinality(changes) > 0 THEN
        PERFORM note_edge_changes(changes);
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_added AFTER INSERT ON edge REFERENCING NEW TABLE changed_rows
EXECUTE FUNCTION note_changed_edges('edge.added');
CREATE TRIGGER note_removed AFTER DELETE ON edge REFERENCING OLD TABLE changed_rows
EXECUTE FUNCTION note_changed_edges('edge.removed');
CREATE TRIGGER note_changed AFTER UPDATE ON edge REFERENCING OLD TABLE old_rows NEW TABLE new_rows
EXECUTE FUNCTION note_changed_edges();

-- A rebuild stores known runs again, and says so by this setting.
CREATE FUNCTION note_failed_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('lineway.rebuilding', true) IS DISTINCT FROM 'on' THEN
        INSERT INTO new_change (type, run, detail) VALUES ('run.failed', NEW.key, jsonb_build_object(
            'namespace', NEW.namespace, 'runId', NEW.run_id, 'state', run_state(NEW.state, false, false),
            'endedAt', NEW.last_time, 'report', NEW.reports[1]
        ));
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_failed AFTER INSERT ON run FOR EACH ROW WHEN (NEW.state > 1) EXECUTE FUNCTION note_failed_run();
CREATE TRIGGER note_failed_later AFTER UPDATE OF state ON run FOR EACH ROW
WHEN (NEW.state > 1 AND coalesce(OLD.state, 0) < 2) EXECUTE FUNCTION note_failed_run();

-- Deadlines and watches name an asset by one of its addresses, so that they follow it through renames and merges.
CREATE TABLE deadline (address bigint PRIMARY KEY, body bytea NOT NULL);

-- This is what the watcher last found. `body` is a lineway.rules.health.problems.Assessment, and gives the rest.
CREATE TABLE asset_state (
    asset bigint PRIMARY KEY,
    mark bigint NOT NULL,
    jobs bigint[] NOT NULL,
    valid_until timestamptz NOT NULL,
    causes text[] NOT NULL,
    last_write timestamptz,
    -- Watches are yet to be told of its problems, once Lineway has processed all that it acknowledged by this time.
    tell_at timestamptz,
    body bytea NOT NULL
);
CREATE INDEX asset_state_expiry ON asset_state (valid_until);
CREATE INDEX asset_state_untold ON asset_state (tell_at) WHERE tell_at IS NOT NULL;
CREATE INDEX asset_state_troubled ON asset_state (asset) WHERE causes <> '{}';

-- Tests read a table and write nothing.
CREATE VIEW asset_check AS
SELECT a.id AS asset, u.variant FROM asset a, LATERAL (
    SELECT variant FROM asset_use WHERE asset = a.id AND flow IS NULL LIMIT 1000
) u
WHERE NOT EXISTS (SELECT FROM asset_use WHERE variant = u.variant AND flow IS NOT NULL OFFSET 0);

-- This hash changes with all that an asset's state depends on, apart from the clock. So runs need not note anything.
CREATE FUNCTION activity_mark(asset_id bigint, jobs bigint[]) RETURNS TABLE (mark bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT hash_record_extended(ROW(
        ARRAY(
            SELECT (SELECT last_arrived FROM run WHERE variant = u.variant AND last_time >= u.last_seen LIMIT 1)
            FROM unit u WHERE target = asset_id ORDER BY pipeline
        ),
        (SELECT sum(hash_record(ROW(id, last_seen))) FROM variant WHERE job = ANY (jobs)),
        (
            SELECT sum(hash_record(ROW((SELECT last_seen FROM variant WHERE id = c.variant))))
            FROM asset_check c WHERE asset = asset_id
        ),
        (
            SELECT sum(hash_record(ROW(
                (SELECT max(last_seen) FROM observation WHERE subject = b.address AND location = 0 AND role > 1),
                (SELECT max(last_seen) FROM catalog_history WHERE subject = b.address),
                (SELECT body FROM deadline WHERE address = b.address)
            )))
            FROM (SELECT address FROM binding WHERE asset = asset_id LIMIT 100) b
        ),
        (SELECT max(id) FROM correction)
    ), 0);
END;

CREATE TABLE watcher_state (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- The watcher has followed up the failures up to this position of the feed, and knows the watches of this hash.
    position bigint NOT NULL DEFAULT 0,
    watches bigint NOT NULL DEFAULT 0,
    -- Its round of all assets has come this far, and began at this value of `binder_state.passes`.
    round_asset bigint NOT NULL DEFAULT 0,
    round_passes bigint NOT NULL DEFAULT -1
) WITH (fillfactor = 10);
INSERT INTO watcher_state DEFAULT VALUES;

-- `secret` signs a webhook's messages. Any other kind of channel is one of Apprise's.
CREATE TABLE channel (
    name text PRIMARY KEY,
    kind text NOT NULL,
    url text NOT NULL,
    secret text,
    groups text[] NOT NULL
);

-- `subject` is an address or a pipeline. Other kinds of watch have a `label`, such as an owner's name.
CREATE TABLE watch (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel text NOT NULL REFERENCES channel ON DELETE CASCADE,
    kind text NOT NULL,
    subject bigint NOT NULL DEFAULT 0,
    label text NOT NULL DEFAULT '',
    made_by text NOT NULL,
    UNIQUE (kind, subject, label, channel)
);

-- The channel has been told of this cause, in `message`, and not yet that it has cleared.
CREATE TABLE incident (
    cause text,
    channel text REFERENCES channel ON DELETE CASCADE,
    asset bigint NOT NULL,
    since timestamptz NOT NULL,
    message jsonb NOT NULL,
    clear_at timestamptz,
    PRIMARY KEY (cause, channel)
);

-- A message stays here until it is delivered. `not_before` is null once Lineway has given up.
CREATE TABLE delivery (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    channel text NOT NULL REFERENCES channel ON DELETE CASCADE,
    message jsonb NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    not_before timestamptz DEFAULT now(),
    tries integer NOT NULL DEFAULT 0,
    error text
);
CREATE INDEX delivery_channel ON delivery (channel, position);

-- migrate: rollback
