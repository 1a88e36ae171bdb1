-- An asset's tests are found however many other jobs read it.
-- depends: 0019_watching

-- migrate: apply
ALTER TABLE asset_use ADD tests boolean NOT NULL DEFAULT false;
CREATE INDEX asset_use_tests ON asset_use (asset) WHERE tests;
CREATE OR REPLACE VIEW asset_check AS SELECT asset, variant FROM asset_use WHERE tests;

-- migrate: rollback
