DROP TABLE IF EXISTS ops.clean_moves CASCADE;
CREATE TABLE ops.clean_moves AS SELECT * FROM terminal.moves WHERE NOT voided;
UPDATE ops.clean_moves m SET seconds = c.seconds FROM terminal.move_corrections c WHERE c.move_id = m.move_id AND approved;
