-- What each edge rests on, and all that impact needs in order to say what it cannot see.
-- depends: 0012_upgrade

-- migrate: apply

-- See lineway.rules.lineage.tracing. An edge that 0.1.0 stored has no basis, and its target's columns count as unknown.
ALTER TABLE edge ADD basis smallint, ADD untraced bytea NOT NULL DEFAULT '\x9390c3c0';

CREATE OR REPLACE VIEW visible_edge AS
SELECT e.target, e.pipeline, e.source, e.first_seen, coalesce(e.last_seen, u.last_seen) AS last_seen, e.superseded_at,
    coalesce(e.variant, u.variant) AS variant, e.coverage, e.contested, e.waiting, e.suppressed, e.columns,
    (e.superseded_at IS NULL OR e.superseded_at > supersede_horizon()) AS current,
    coalesce(e.basis, CASE WHEN e.coverage > 0 THEN 2 ELSE 0 END) AS basis, e.untraced
FROM edge e LEFT JOIN LATERAL (
    SELECT last_seen, variant FROM unit WHERE target = e.target AND pipeline = e.pipeline OFFSET 0
) u ON true
WHERE NOT e.waiting AND NOT e.suppressed;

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

-- The flows that 0.1.0 stored are worked out again, since the archive may no longer hold their events.
INSERT INTO work (accepted_at, kind, ids, bulk)
SELECT now(), 'flow', array_agg(id), true
FROM (SELECT id, (row_number() OVER (ORDER BY pipeline) - 1) / 500 AS part FROM variant) numbered GROUP BY part;

-- migrate: rollback
