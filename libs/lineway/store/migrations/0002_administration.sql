-- What admins decided.
-- depends: 0001_evidence

-- migrate: apply
CREATE TABLE settings (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Rises with each change to `value` or to catalog_service.
    version bigint NOT NULL,
    value jsonb NOT NULL
);
INSERT INTO settings (version, value) VALUES (0, '{}');

CREATE TABLE catalog_service (
    name text NOT NULL PRIMARY KEY,
    namespaces text[] NOT NULL
);

-- `subject` is a job, a pipeline or an address, so a correction follows its asset through renames.
CREATE TABLE correction (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL,
    subject bigint NOT NULL,
    source bigint,
    pipeline bigint,
    made_at timestamptz NOT NULL DEFAULT now(),
    made_by text NOT NULL,
    description text NOT NULL,
    reason text NOT NULL
);
CREATE INDEX correction_subject ON correction (subject, kind);

-- Each token has a key pair of its own. The private half signs once and is never stored.
CREATE TABLE token (
    id text PRIMARY KEY,
    name text NOT NULL,
    scopes text[] NOT NULL,
    namespaces text[],
    public_key bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz
);

CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    detail jsonb NOT NULL
);

-- migrate: rollback
