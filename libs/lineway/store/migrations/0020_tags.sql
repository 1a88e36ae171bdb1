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

-- migrate: rollback
