DROP TABLE IF EXISTS ops.promos;
ALTER TABLE ops.promo_draft RENAME TO promos;
