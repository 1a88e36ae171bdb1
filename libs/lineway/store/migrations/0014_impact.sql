-- What each edge rests on, and all that impact needs in order to say what it cannot see.
-- depends: 0012_upgrade

-- migrate: apply

-- See lineway.rules.lineage.tracing. An edge that 0.1.0 stored has no basis, and its target's columns count as unknown.
ALTER TABLE edge ADD basis smallint, ADD untraced bytea NOT NULL DEFAULT '\x9490c3c0c0';

CREATE OR REPLACE VIEW visible_edge AS
SELECT e.target, e.pipeline, e.source, e.first_seen,
    coalesce(e.last_seen, (SELECT last_seen FROM unit WHERE target = e.target AND pipeline = e.pipeline)) AS last_seen,
    e.superseded_at,
    coalesce(e.variant, (SELECT variant FROM unit WHERE target = e.target AND pipeline = e.pipeline)) AS variant,
    e.coverage, e.contested, e.waiting, e.suppressed, e.columns,
    (e.superseded_at IS NULL OR e.superseded_at > supersede_horizon()) AS current,
    coalesce(e.basis, CASE WHEN e.coverage > 0 THEN 2 ELSE 0 END) AS basis, e.untraced
FROM edge e WHERE NOT e.waiting AND NOT e.suppressed;

-- These are all the columns that the variant uses of an asset that it reads. Null means that they are not known.
ALTER TABLE asset_use ADD columns_read text[];

-- See lineway.rules.lineage.gaps.Gap. `words` holds the last part of each of `names`.
CREATE TABLE gap (
    variant bigint NOT NULL,
    pipeline bigint NOT NULL,
    kind text NOT NULL,
    asset bigint,
    detail text NOT NULL,
    names text[] NOT NULL,
    words text[] NOT NULL
);
CREATE INDEX gap_variant ON gap (variant);
CREATE INDEX gap_pipeline ON gap (pipeline);
CREATE INDEX gap_words ON gap USING gin (words) WITH (fastupdate = off) WHERE words <> '{}';
CREATE INDEX gap_unnamed_source ON gap (variant) WHERE kind = 'unnamed source';

CREATE INDEX variant_set_aside ON variant (id) WHERE set_aside;

-- This has the job of each dead letter, and the names in its text: see lineway.rules.lineage.names_in_text.
CREATE TABLE dead_letter_names (
    letter bigint PRIMARY KEY REFERENCES dead_letter ON DELETE CASCADE,
    job bigint,
    names text[] NOT NULL,
    words text[] NOT NULL
);
CREATE INDEX dead_letter_names_job ON dead_letter_names (job);
CREATE INDEX dead_letter_names_words ON dead_letter_names USING gin (words) WITH (fastupdate = off);

-- A letter that 0.1.0 stored is searched for single words. Where that would be slow or wrong, it may name any table.
INSERT INTO dead_letter_names (letter, names, words)
SELECT id, words, words
FROM (SELECT id, body, row_number() OVER (ORDER BY failed_at DESC) AS place FROM dead_letter) letter, LATERAL (
    SELECT CASE WHEN place <= 500 AND length(body) <= 100000 THEN lower(encode(body, 'escape')) END AS text OFFSET 0
) escaped, LATERAL (
    SELECT CASE WHEN text IS NULL OR text ~ '\\[23][0-7]{2}|\\u[0-9a-f]{4}' THEN '{*}' ELSE ARRAY(
        SELECT DISTINCT left(word, 200) FROM regexp_split_to_table(text, '"\w+":|\\\\[ntr]|\W') word WHERE word <> ''
    ) END AS words OFFSET 0
) found;

-- The flows that 0.1.0 stored are worked out again, since the archive may no longer hold their events.
INSERT INTO work (accepted_at, kind, ids, bulk)
SELECT now(), 'flow', array_agg(id), true
FROM (SELECT id, (row_number() OVER (ORDER BY pipeline) - 1) / 500 AS part FROM variant) numbered GROUP BY part;

-- migrate: rollback
