-- With these indexes, a read costs in proportion to its page or its period, and not to the database.
-- depends: 0018_restrictions

-- migrate: apply
-- Only a query that calls this can use the next three indexes, so the planner never takes one of them for a lookup by
-- key that also tests a time.
CREATE FUNCTION utc(moment timestamptz) RETURNS timestamp LANGUAGE sql IMMUTABLE RETURN moment AT TIME ZONE 'UTC';
CREATE INDEX variant_began ON variant (utc(first_seen));
CREATE INDEX observation_began ON observation (utc(first_seen));
CREATE INDEX catalog_history_began ON catalog_history (utc(first_seen));

-- An index entry cannot hold a name of any length.
CREATE INDEX pipeline_order ON pipeline (left(label, 600) COLLATE "C", id);

-- Names that end alike have keys that begin alike.
CREATE FUNCTION ending_key(name text) RETURNS text LANGUAGE sql IMMUTABLE RETURN reverse(right(folded_name(name), 60));
CREATE INDEX asset_ending ON asset (ending_key(fqn) COLLATE "C");
CREATE OR REPLACE VIEW searchable_asset AS
SELECT ctid, id, fqn, asset_home(kind, service, fqn) AS home, ending_key(fqn) COLLATE "C" AS ending FROM asset;

-- migrate: rollback
