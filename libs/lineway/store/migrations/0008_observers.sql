-- Evidence keeps who gave it, and in what role.
-- depends: 0007_rebuild

-- migrate: apply
-- See lineway.rules.lineage.facts.Observation. The defaults describe the rows of 0.1.0, whose observers are unknown.
ALTER TABLE observation
    ADD namespace bigint NOT NULL DEFAULT 0,
    ADD job bigint NOT NULL DEFAULT 0,
    ADD token bigint NOT NULL DEFAULT 0,
    ADD role smallint NOT NULL DEFAULT 0,
    ADD version smallint NOT NULL DEFAULT 1,
    ADD ahead boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT observation_pkey,
    ADD PRIMARY KEY (subject, location, role, version, namespace, job, token, profile, ahead);

-- The catalog has given the table these columns, or has found it dropped, from `first_seen` to `last_seen`.
-- The table's observation holds only its latest entry.
CREATE TABLE catalog_history (
    subject bigint,
    first_seen timestamptz,
    last_seen timestamptz NOT NULL,
    profile bigint NOT NULL,
    role smallint NOT NULL,
    dropped boolean NOT NULL,
    PRIMARY KEY (subject, first_seen)
) WITH (fillfactor = 70);

-- Catalog entries come from no event, so they are brought up to date here.
WITH entries AS (
    UPDATE observation SET role = 4, version = 2 WHERE subject IN (SELECT id FROM address WHERE registered)
    RETURNING subject, first_seen, last_seen, profile, role
)
INSERT INTO catalog_history SELECT *, false FROM entries ON CONFLICT DO NOTHING;

CREATE TYPE observation_fact AS (
    subject bigint, location bigint, role smallint, version smallint, namespace bigint, job bigint, token bigint,
    profile bigint, ahead boolean, first_seen timestamptz, last_seen timestamptz
);

-- A rebuild that was under way has noted too little, so it removes nothing.
UPDATE rebuild_state SET complete = false;
DROP TABLE rebuild_observation;
CREATE TABLE rebuild_observation OF observation_fact (
    PRIMARY KEY (subject, location, role, version, namespace, job, token, profile, ahead)
);

-- These tokens sent the events of the run, or of the children that mention it.
ALTER TABLE run ADD tokens bigint[] NOT NULL DEFAULT '{0}';

ALTER TABLE dead_letter ADD token bigint NOT NULL DEFAULT 0;

DROP TYPE run_fact;
CREATE TYPE run_fact AS (
    key bytea, namespace text, run_id text, reports bigint[], listed_at timestamptz, first_time timestamptz,
    tokens bigint[], last_time timestamptz, job bigint, parent bytea, pipeline_claim bigint, state smallint,
    application boolean, child_failed boolean, mentioned_as text, query bytea, failure bytea, read bytea, written bytea
);

-- An ingest token may write or describe only the assets whose FQNs match one of these patterns.
ALTER TABLE token ADD datasets text[];

-- A symlink of this location is dated `due`, and counts from a day before that.
CREATE TABLE postponed_symlink (location bigint PRIMARY KEY, due timestamptz NOT NULL);
CREATE INDEX postponed_symlink_due ON postponed_symlink (due);

-- These tokens sent the runs that `kept_*` stand in for. It is null if the first of those expired under 0.1.0.
ALTER TABLE variant ADD kept_tokens bigint[];

-- See lineway.store.retractions.Retraction and lineway.admin.retraction.progress.
CREATE TABLE retraction (
    id bigint PRIMARY KEY,
    made_at timestamptz NOT NULL,
    run bytea,
    namespace text,
    namespace_id bigint,
    token bigint,
    jobs bigint[],
    first_time timestamptz,
    last_time timestamptz,
    archive_end bigint NOT NULL,
    undone boolean NOT NULL DEFAULT false,
    queued_at timestamptz NOT NULL DEFAULT now(),
    -- This is null once the retraction has been worked off.
    stage text,
    cursor bytea
);

-- These hold rows as they were before a retraction changed them, for an undo.
CREATE TABLE retracted_run (retraction bigint NOT NULL, run jsonb NOT NULL);
CREATE INDEX retracted_run_retraction ON retracted_run (retraction);
CREATE TABLE retracted_observation (retraction bigint NOT NULL, observation jsonb NOT NULL);
CREATE INDEX retracted_observation_retraction ON retracted_observation (retraction);

-- migrate: rollback
