-- What Lineway has told an OpenMetadata server, and the keys of an outside issuer. Empty unless they are configured.
-- depends: 0003_graph

-- migrate: apply
CREATE TABLE publisher_state (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    url text NOT NULL,
    -- The value of binder_state.passes whose graph has been published in full.
    position bigint,
    finished_at timestamptz,
    pending bigint NOT NULL DEFAULT 0,
    outage text
) WITH (fillfactor = 10);

-- One row for each pair of assets, by name: ids do not outlast a merge.
CREATE TABLE publication (
    pair uuid PRIMARY KEY,
    source text NOT NULL,
    target text NOT NULL,
    -- Of the lineage last dealt with. Null from just before a write until its outcome is stored.
    fingerprint uuid,
    -- What is Lineway's in OpenMetadata's record: see lineway.openmetadata.ownership.Claim.
    claim bytea,
    reason text,
    message text,
    retry_at timestamptz
) WITH (fillfactor = 70);
CREATE INDEX publication_problem ON publication (reason, pair) WHERE reason IS NOT NULL;

-- Lets a gateway that starts while the issuer is down accept its tokens.
CREATE TABLE outside_keys (
    url text PRIMARY KEY,
    document bytea NOT NULL
);

-- migrate: rollback
