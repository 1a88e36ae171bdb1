-- Lineway reads each variant's SQL: see lineway.binder.sql.
-- depends: 0015_pipelines

-- migrate: apply
-- This holds the answer to each lineway.rules.reading.questions.Question, under the question's key.
CREATE TABLE sql_analysis (
    id bigint PRIMARY KEY,
    body bytea NOT NULL,
    made timestamptz NOT NULL DEFAULT now()
);

-- The binder adds a row for each variant that has SQL, and the SQL lane fills it in.
CREATE TABLE sql_reading (
    variant bigint PRIMARY KEY,
    job bigint NOT NULL,
    -- This is a hash of the texts.
    script bigint NOT NULL,
    -- This is null while the SQL waits. Then `findings` and `locations` may be those of the run's previous variant.
    version bigint,
    -- These two are keys in `sql_analysis`.
    tables_named bigint,
    findings bigint,
    locations bytea,
    -- This is a hash of all that the lane stored for the variant.
    fingerprint bigint,
    -- The variant had these times when it was read. If it is `settled`, a later run would change nothing.
    first_seen timestamptz,
    last_seen timestamptz,
    settled boolean NOT NULL DEFAULT false
);
CREATE INDEX sql_reading_script ON sql_reading (job, script);

-- A variant's SQL names this address.
CREATE TABLE sql_table (
    variant bigint REFERENCES sql_reading ON DELETE CASCADE,
    address bigint,
    -- The analysis used the asset's schemas in this state: see lineway.rules.reading.timelines.TableSchemas.
    state bigint,
    -- The analysis counts the result columns that other SQL gives the table.
    reads boolean NOT NULL,
    makes boolean NOT NULL,
    -- This is the profile that lists the result columns.
    result bigint,
    -- The run listed the address, and its SQL shows that it is no table.
    absent boolean NOT NULL,
    PRIMARY KEY (variant, address)
);
CREATE INDEX sql_table_state ON sql_table (address, state) WHERE state IS NOT NULL;
CREATE INDEX sql_table_maker ON sql_table (address) WHERE makes;
CREATE INDEX sql_table_absent ON sql_table (address) WHERE absent;

-- A variant that lists no table has sought its SQL's tables among the addresses with this leaf.
CREATE TABLE sql_leaf (
    leaf bigint,
    variant bigint REFERENCES sql_reading ON DELETE CASCADE,
    PRIMARY KEY (leaf, variant)
);
CREATE INDEX sql_leaf_variant ON sql_leaf (variant);

-- The address's schema has changed over time. A writer tells the SQL lane when it sees the address again with one of
-- these profiles, or at a time up to `settled_at`.
CREATE TABLE schema_watch (
    address bigint PRIMARY KEY,
    profiles bigint[] NOT NULL,
    settled_at timestamptz NOT NULL
);

ALTER TABLE work ADD sql boolean GENERATED ALWAYS AS (kind IN ('sql', 'schema')) STORED;

CREATE INDEX gap_unread_sql ON gap (variant) WHERE kind = 'unread sql';

-- What some SQL shows to be no table is an asset only if the catalog has it, or while another run uses it.
CREATE OR REPLACE VIEW visible_asset AS
SELECT * FROM asset a
WHERE NOT waiting AND (
    (observed AND id NOT IN (SELECT asset FROM deleted_asset) AND (catalog_profile IS NOT NULL OR NOT EXISTS (
        SELECT FROM binding b JOIN sql_table t ON t.address = b.address AND t.absent WHERE b.asset = a.id OFFSET 0
    )))
    OR EXISTS (
        SELECT FROM asset_use u JOIN visible_variant v ON v.id = u.variant
        WHERE u.asset = a.id AND v.last_seen > ALL (SELECT deleted_at FROM deleted_asset d WHERE d.asset = a.id)
        OFFSET 0
    )
);

-- migrate: rollback
