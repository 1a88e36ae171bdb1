-- A channel is told of the problems that showed while its watch existed, and schema changes can be found by time.
-- depends: 0019_watching

-- migrate: apply
ALTER TABLE watch ADD made_at timestamptz NOT NULL DEFAULT now();

ALTER TABLE asset_state ADD schema_changed_at timestamptz;
CREATE INDEX asset_state_schema_change ON asset_state (schema_changed_at) WHERE schema_changed_at IS NOT NULL;

-- migrate: rollback
