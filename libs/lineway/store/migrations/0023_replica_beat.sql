-- API processes raise this number to learn how far a replica has come: see lineway.api.replica.
-- depends: 0001_evidence

-- migrate: apply
-- It starts at random, so that the replica of another installation is far ahead or far behind.
CREATE TABLE replica_beat (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    beat bigint NOT NULL
) WITH (fillfactor = 20);
INSERT INTO replica_beat (beat) VALUES ((random() * 2 ^ 62)::bigint);

-- migrate: rollback
