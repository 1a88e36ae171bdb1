-- Binders leave the reading of SQL to one of them while they work through a backlog of events.
-- depends: 0009_binder

-- migrate: apply
-- At this time a binder last derived events that had waited long: see lineway.binder.pieces.BEHIND.
ALTER TABLE binder_state ADD behind_at timestamptz NOT NULL DEFAULT '-infinity';

-- migrate: rollback
