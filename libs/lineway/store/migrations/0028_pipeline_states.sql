-- Silent and failed pipelines are found without looking at all the others: see lineway.watch.pipeline_states.
-- depends: 0015_pipelines

-- migrate: apply
-- This gives no row for a pipeline that is deleted or has no variant. The pipeline is not silent until `quiet_until`, and
-- never if that is null. The 90th percentile gap allows for pipelines that rest at weekends. Any event, even a stream's
-- progress, ends a silence.
CREATE FUNCTION pipeline_health(pipeline_id bigint)
RETURNS TABLE (last_seen timestamptz, retired boolean, last_run bytea, usual_gap float8, quiet_until timestamptz)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT seen.last_seen, seen.retired, recent.last_run, recent.gaps[1], (
        SELECT seen.last_seen + make_interval(secs => greatest(2 * recent.gaps[1], 1.5 * recent.gaps[2], 600))
        WHERE recent.gaps IS NOT NULL AND NOT seen.retired
    )
    FROM (
        SELECT max(last_seen) AS last_seen,
            EXISTS (SELECT FROM correction WHERE subject = pipeline_id AND kind = 'retire-pipeline') OR bool_and(
                unruled IS NOT NULL AND EXISTS (SELECT FROM correction WHERE subject = unruled AND kind = 'retire-pipeline')
            ) AS retired
        FROM visible_variant WHERE pipeline = pipeline_id
    ) seen, (
        SELECT (array_agg(key))[1] AS last_run,
            CASE WHEN count(gap) >= 3 THEN percentile_disc(ARRAY[0.5, 0.9]) WITHIN GROUP (ORDER BY gap) END AS gaps
        FROM (
            SELECT key, nullif(date_part('epoch', lag(listed_at) OVER (ORDER BY listed_at DESC) - listed_at), 0) AS gap
            FROM (
                SELECT key, listed_at FROM visible_run WHERE pipeline = pipeline_id AND parent IS NULL
                ORDER BY listed_at DESC, key DESC LIMIT 50
            ) newest
        ) spaced
    ) recent
    WHERE seen.last_seen IS NOT NULL OFFSET 0;
END;

-- This is what the last check found. A row that is yet to be checked has the defaults, which rule nothing out.
CREATE TABLE pipeline_state (
    pipeline bigint PRIMARY KEY,
    quiet_until timestamptz DEFAULT '-infinity',
    -- The last run is in another state than COMPLETE, or one of its steps has failed at some try.
    unsuccessful boolean NOT NULL DEFAULT true
);
INSERT INTO pipeline_state SELECT id FROM pipeline;
CREATE INDEX pipeline_state_quiet ON pipeline_state (quiet_until) WHERE quiet_until IS NOT NULL;
CREATE INDEX pipeline_state_unsuccessful ON pipeline_state (pipeline) WHERE unsuccessful;

-- The states of these pipelines may be out of date. A statement adds one row here, which takes no lock.
CREATE TABLE pipeline_change (pipelines bigint[] NOT NULL)
WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
ALTER TABLE pipeline_change ALTER pipelines SET STORAGE EXTERNAL;  -- Hashes do not compress.

CREATE FUNCTION note_changed_pipelines() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed bigint[];
BEGIN
    IF TG_OP = 'UPDATE' THEN
        changed := array_remove(ARRAY(SELECT pipeline FROM changed_rows UNION SELECT pipeline FROM old_rows), NULL);
    ELSE
        changed := ARRAY(SELECT DISTINCT pipeline FROM changed_rows WHERE pipeline IS NOT NULL);
    END IF;
    IF changed <> '{}' THEN
        INSERT INTO pipeline_change VALUES (changed);
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_added AFTER INSERT ON run REFERENCING NEW TABLE changed_rows EXECUTE FUNCTION note_changed_pipelines();
CREATE TRIGGER note_removed AFTER DELETE ON run REFERENCING OLD TABLE changed_rows EXECUTE FUNCTION note_changed_pipelines();
CREATE TRIGGER note_changed AFTER UPDATE ON run REFERENCING OLD TABLE old_rows NEW TABLE changed_rows
EXECUTE FUNCTION note_changed_pipelines();
CREATE TRIGGER note_added AFTER INSERT ON variant REFERENCING NEW TABLE changed_rows
EXECUTE FUNCTION note_changed_pipelines();
CREATE TRIGGER note_removed AFTER DELETE ON variant REFERENCING OLD TABLE changed_rows
EXECUTE FUNCTION note_changed_pipelines();
CREATE TRIGGER note_changed AFTER UPDATE ON variant REFERENCING OLD TABLE old_rows NEW TABLE changed_rows
EXECUTE FUNCTION note_changed_pipelines();

-- A correction of a pipeline also holds under the name that a rule has given it.
CREATE FUNCTION note_corrected_pipeline() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF coalesce(NEW.kind, OLD.kind) IN ('delete-pipeline', 'retire-pipeline') THEN
        INSERT INTO pipeline_change
        SELECT subject || ARRAY(SELECT DISTINCT pipeline FROM placement WHERE unruled = subject)
        FROM unnest(ARRAY[NEW.subject, OLD.subject]) subject WHERE subject IS NOT NULL;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_corrected AFTER INSERT OR UPDATE OR DELETE ON correction
FOR EACH ROW EXECUTE FUNCTION note_corrected_pipeline();

-- migrate: rollback
