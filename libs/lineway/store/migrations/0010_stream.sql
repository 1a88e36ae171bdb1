-- Positions, checkpoints and losses: see lineway.ingest.positions.
-- depends: 0007_rebuild

-- migrate: apply
-- `consumer_offset` now also holds the resolvers' positions in the events topic.
-- The generation changes whenever positions are moved back, which tells running workers to start from them again.
-- It is random, so that a restored database never reuses one. `rereads` counts such moves since the last checkpoint.
CREATE TABLE stream_state (
    generation uuid PRIMARY KEY,
    rereads integer NOT NULL DEFAULT 0
);
INSERT INTO stream_state (generation) VALUES (gen_random_uuid());

-- A checkpoint records each partition's position and end at one moment. `stored_at` is set once the writers have
-- passed those ends: from then on, Postgres holds every event before the resolvers' recorded positions.
CREATE TABLE stream_checkpoint (
    taken_at timestamptz,
    topic text,
    partition integer,
    next_offset bigint NOT NULL,
    end_offset bigint NOT NULL,
    stored_at timestamptz,
    PRIMARY KEY (taken_at, topic, partition)
);
CREATE INDEX stream_checkpoint_end ON stream_checkpoint (topic, partition, end_offset);

-- A loss is a number of acknowledged events that Kafka dropped before Postgres held them.
CREATE TABLE loss (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    noticed_at timestamptz NOT NULL DEFAULT now(),
    events bigint NOT NULL CHECK (events > 0),
    exact boolean NOT NULL,
    reason text NOT NULL,
    acknowledged_at timestamptz,
    acknowledged_by text
);
CREATE INDEX loss_unacknowledged ON loss (id) WHERE acknowledged_at IS NULL;

-- migrate: rollback
