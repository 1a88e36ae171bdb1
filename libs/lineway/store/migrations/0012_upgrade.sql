-- Evidence that an older version stored is brought up to date in the background: see lineway.admin.upgrade.
-- depends: 0011_merged_chunks 0009_binder

-- migrate: apply
CREATE TABLE evidence_upgrade (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- This evidence version has been reached if `stage` is null, and is otherwise being reached.
    -- In a new database, the version is null until the code states its own.
    version smallint,
    started_at timestamptz NOT NULL DEFAULT now(),
    stage text,
    -- The stage works through the positions of the archive, or the pages of a table, from `start` up to `stop`.
    start bigint NOT NULL DEFAULT 0,
    position bigint NOT NULL DEFAULT 0,
    stop bigint NOT NULL DEFAULT 0,
    -- These archived events could not be resolved again.
    failed bigint NOT NULL DEFAULT 0
);
INSERT INTO evidence_upgrade (version)
SELECT CASE WHEN EXISTS (SELECT FROM address) OR EXISTS (SELECT FROM content) OR EXISTS (SELECT FROM chunk) THEN 1 END;

-- An asset or pipeline had this name before the upgrade to `version`. `subject` is one of the asset's addresses, or the
-- pipeline's id. Until that upgrade ends, the table holds every name, and `run` is one of the pipeline's runs.
CREATE TABLE former_name (
    name_key bigint NOT NULL,
    subject bigint NOT NULL,
    version smallint NOT NULL,
    is_pipeline boolean NOT NULL,
    name text NOT NULL,
    run bytea
);
CREATE INDEX former_name_key ON former_name (name_key);

-- During an upgrade, this lists the addresses that today's rules spell differently.
CREATE TABLE renamed_address (old bigint, new bigint, PRIMARY KEY (old, new));

-- `today` is the id of the asset or pipeline that the name leads to.
CREATE VIEW former_name_today AS
SELECT f.ctid AS place, f.*, CASE
    WHEN is_pipeline THEN coalesce((SELECT pipeline FROM run WHERE key = f.run), subject)
    ELSE (SELECT asset FROM binding WHERE address = coalesce(renamed.address, subject))
END AS today, renamed.address AS new_address
FROM former_name f, LATERAL (SELECT min(new) AS address FROM renamed_address WHERE old = subject) renamed;

-- Retention will delete this address or content, unless a writer stores it again: see lineway.admin.one_offs.
CREATE TYPE unused_evidence_fact AS (id bigint, address bigint, job bigint);
CREATE TABLE unused_evidence (
    id bigint PRIMARY KEY,
    address bigint,
    job bigint,
    marked_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX unused_evidence_time ON unused_evidence (marked_at);

-- migrate: rollback
