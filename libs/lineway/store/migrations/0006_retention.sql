-- How far retention has ever gone, whatever it is set to now. Replay needs to know.
-- depends: 0003_graph

-- migrate: apply
CREATE TABLE horizon (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    events timestamptz NOT NULL,
    runs timestamptz NOT NULL
);
INSERT INTO horizon (events, runs) VALUES ('epoch', 'epoch');

CREATE INDEX chunk_arrived ON chunk (arrived);

-- migrate: rollback
