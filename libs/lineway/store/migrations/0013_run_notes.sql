-- A run keeps the facets that are new each time: see lineway.rules.lineage.run_notes.
-- depends: 0012_upgrade

-- migrate: apply
ALTER TABLE run ADD notes bytea[];
ALTER TYPE run_fact ADD ATTRIBUTE notes bytea[];

-- migrate: rollback
