-- What events said. Writers only add to it, by union, min and max.
-- depends:

-- migrate: apply
CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE address (
    id bigint PRIMARY KEY,
    kind text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    scope text NOT NULL,
    registered boolean NOT NULL,
    leaf bigint NOT NULL
);
CREATE INDEX address_leaf ON address (leaf, registered) WHERE kind = 'table';

-- Reports, column maps and profiles as MessagePack: see lineway.lineage.evidence.
CREATE TABLE content (
    id bigint PRIMARY KEY,
    body bytea NOT NULL,
    column_names text[]
);

CREATE TABLE query (
    id bigint PRIMARY KEY,
    text text NOT NULL,
    last_arrived date NOT NULL DEFAULT current_date
);
CREATE TYPE query_fact AS (id bigint, text text);

-- An event listed `subject` (an address or a job) with this profile, and said that `location` is it. 0 is none.
-- A catalog entry is an observation of a registered address.
CREATE TABLE observation (
    subject bigint,
    location bigint,
    profile bigint,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    PRIMARY KEY (subject, location, profile)
) WITH (fillfactor = 70);
CREATE INDEX observation_location ON observation (location) WHERE location <> 0;

-- See lineway.lineage.facts.RunFact.
CREATE TYPE run_fact AS (
    key bytea, namespace text, run_id text, reports bigint[], listed_at timestamptz, first_time timestamptz,
    last_time timestamptz, job bigint, parent bytea, pipeline_claim bigint, state smallint, application boolean,
    child_failed boolean, mentioned_as text, query bytea, failure bytea, read bytea, written bytea
);

CREATE TABLE run (
    listed_at timestamptz NOT NULL,
    first_time timestamptz,
    last_time timestamptz,
    first_arrived timestamptz NOT NULL DEFAULT now(),
    last_arrived timestamptz NOT NULL DEFAULT now(),
    job bigint,
    pipeline_claim bigint,
    pipeline bigint GENERATED ALWAYS AS (pipeline_claim & ((1::bigint << 60) - 1)) STORED,
    -- The XOR of `reports`. Runs that reported the same share a variant, which is what the graph derives from.
    variant bigint,
    previous_variant bigint,
    state smallint,
    application boolean,
    child_failed boolean,
    key bytea PRIMARY KEY,
    parent bytea,
    namespace text NOT NULL,
    run_id text,
    mentioned_as text COLLATE "C",
    reports bigint[] NOT NULL,
    query bytea,
    failure bytea,
    read bytea,
    written bytea
);
CREATE INDEX run_variant_first ON run (variant, first_time) WHERE variant IS NOT NULL;
CREATE INDEX run_variant_last ON run (variant, last_time) WHERE variant IS NOT NULL;
CREATE INDEX run_attempt ON run (parent, job, first_time) WHERE parent IS NOT NULL;
CREATE INDEX run_history ON run (pipeline, listed_at) WHERE parent IS NULL AND run_id IS NOT NULL;

-- An attempt is all of one job's runs under one parent run, or a lone run.
CREATE FUNCTION attempt_began(r run) RETURNS timestamptz LANGUAGE sql STABLE
RETURN coalesce((SELECT min(first_time) FROM run WHERE parent = r.parent AND job = r.job), r.first_time);

-- Null for a run that only its children have mentioned.
CREATE FUNCTION run_state(state smallint, application boolean, child_failed boolean) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (ARRAY['RUNNING', 'COMPLETE', 'ABORT', 'FAIL'])[1 + greatest(state, 3 * (application AND child_failed)::int)];

CREATE TYPE chunk_fact AS (
    id bigint, events integer, first_time timestamptz, last_time timestamptz, runs bigint[], body bytea
);

CREATE TABLE chunk (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arrived timestamptz NOT NULL DEFAULT now(),
    id bigint NOT NULL UNIQUE,
    first_time timestamptz NOT NULL,
    last_time timestamptz NOT NULL,
    events integer NOT NULL,
    runs bigint[] NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE chunk ALTER body SET STORAGE EXTERNAL, ALTER runs SET STORAGE EXTERNAL;
CREATE INDEX chunk_runs ON chunk USING gin (runs);

CREATE TABLE dead_letter (
    id bigint PRIMARY KEY,
    failed_at timestamptz NOT NULL,
    stage text NOT NULL,
    reason text NOT NULL,
    origin text NOT NULL,
    body bytea NOT NULL
);
CREATE INDEX dead_letter_time ON dead_letter (failed_at, id);

-- `mark` identifies the last message written, so that an offset into some other log is noticed.
CREATE TABLE consumer_offset (
    topic text,
    partition integer,
    next_offset bigint NOT NULL,
    mark bigint NOT NULL,
    PRIMARY KEY (topic, partition)
) WITH (fillfactor = 20);

-- Search starts from evidence, which no change of settings rewrites.
CREATE INDEX address_search ON address USING gin (lower(name) gin_trgm_ops);
CREATE INDEX content_columns ON content USING gin (column_names) WHERE column_names IS NOT NULL;
CREATE INDEX observation_profile ON observation (profile) WHERE profile <> 0;
CREATE TABLE column_name (name text COLLATE "C" PRIMARY KEY);
CREATE INDEX column_name_search ON column_name USING gin (name gin_trgm_ops);

-- migrate: rollback
