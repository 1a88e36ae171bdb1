-- Tags, and search by tags, owners and descriptions.
-- depends: 0014_impact

-- migrate: apply

-- A profile is found by these: see lineway.rules.lineage.profile_terms. Most content has neither.
ALTER TABLE content ADD tags text[], ADD words tsvector;
CREATE INDEX content_tags ON content USING gin (tags) WHERE tags IS NOT NULL;
CREATE INDEX content_words ON content USING gin (words) WHERE words IS NOT NULL;

-- SQL cannot decode the profiles that are stored already, so `lineway migrate` works this list off afterwards.
CREATE TABLE unindexed_profile (id bigint PRIMARY KEY);
INSERT INTO unindexed_profile SELECT DISTINCT profile FROM observation WHERE profile <> 0;

-- A person gave a tag, or stopped it. It is held by an address, so it follows its asset through renames and merges.
CREATE TABLE person_tag (
    address bigint NOT NULL,
    -- Null stands for the whole asset.
    column_name text,
    tag text NOT NULL,
    stop boolean NOT NULL,
    reason text NOT NULL,
    made_by text NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX person_tag_address ON person_tag (address);
CREATE INDEX person_tag_key ON person_tag (split_part(tag, ':', 1));

-- This is the address by which an asset is best remembered. A newer symlink could take a path away from its table.
CREATE FUNCTION lasting_address(asset_id bigint) RETURNS bigint LANGUAGE sql STABLE
RETURN (
    SELECT a.id FROM binding b, LATERAL (SELECT * FROM address WHERE id = b.address OFFSET 0) a
    WHERE b.asset = asset_id ORDER BY a.kind = 'path', a.registered, a.id LIMIT 1
);

-- This changes whenever the binder, an admin or an editor may have moved a tag. Audit rows can commit out of order.
CREATE VIEW tag_mark AS
SELECT (passes + (SELECT coalesce(sum(id), 0) FROM (SELECT id FROM audit ORDER BY id DESC LIMIT 50) latest))::bigint AS mark
FROM binder_state;

-- The origins of all tags were last found to be up to date at this mark.
CREATE TABLE tag_round (only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row), mark bigint) WITH (fillfactor = 10);
INSERT INTO tag_round DEFAULT VALUES;

-- These two say where each tag was last found: see lineway.admin.tags.tracking. Unless `followed`, that is its origins.
CREATE TABLE tracked_tag (
    tag text,
    followed boolean,
    mark bigint NOT NULL,
    checked_at timestamptz NOT NULL,
    PRIMARY KEY (tag, followed)
) WITH (fillfactor = 50);

CREATE TABLE tag_place (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tag text NOT NULL,
    followed boolean NOT NULL,
    address bigint NOT NULL,
    column_name text,
    -- Since then, column lineage has been too incomplete to show whether the tag is still here.
    doubted_at timestamptz,
    FOREIGN KEY (tag, followed) REFERENCES tracked_tag ON DELETE CASCADE
);
CREATE INDEX tag_place_tag ON tag_place (tag, followed);

-- migrate: rollback
