-- People who sign in, their sessions and their personal tokens: see lineway.auth.people.
-- depends: 0008_observers

-- migrate: apply
CREATE TABLE person (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    issuer text NOT NULL,
    subject text NOT NULL,
    -- The audit trail names people by this, so no two share it.
    name text NOT NULL UNIQUE,
    groups text[] NOT NULL,
    signed_in_at timestamptz NOT NULL DEFAULT now(),
    -- The person has no rights after this time, unless the provider has confirmed them again.
    confirmed_until timestamptz NOT NULL,
    -- The provider accepts this only together with the client's secret, which is not stored.
    refresh_token text,
    refresh_at timestamptz NOT NULL,
    UNIQUE (issuer, subject)
);

-- `id` is the SHA-256 of the cookie, so that a backup holds nothing that signs anyone in.
CREATE TABLE session (
    id bytea PRIMARY KEY,
    person bigint REFERENCES person,
    token text REFERENCES token ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    CHECK (num_nonnulls(person, token) = 1)
);
CREATE INDEX session_person ON session (person);

-- A personal token has its person's groups, and none of its own.
ALTER TABLE token ADD COLUMN groups text[] NOT NULL DEFAULT '{}', ADD COLUMN person bigint REFERENCES person;
CREATE INDEX token_person ON token (person);

-- migrate: rollback
