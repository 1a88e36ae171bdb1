-- Browsing assets by name, and finding them by the names that they had earlier.
-- depends: 0020_tags

-- migrate: apply
-- The first character keeps paths apart from dotted names. An index entry cannot hold a name of any length.
CREATE FUNCTION browse_key(kind text, fqn text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN left(CASE WHEN kind = 'path' THEN '/' ELSE '.' END || fqn, 600);
CREATE INDEX asset_browse ON asset (browse_key(kind, fqn) COLLATE "C", id);

-- The address belonged to an asset of this name, until the asset was renamed or merged.
CREATE TABLE earlier_name (
    address bigint,
    name_key bigint,
    name text NOT NULL,
    PRIMARY KEY (address, name_key)
);
CREATE INDEX earlier_name_key ON earlier_name (name_key);

-- migrate: rollback
