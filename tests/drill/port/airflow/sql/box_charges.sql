CREATE TABLE ops.box_charges_new AS
SELECT m.move_id, m.call_id, c.line_id, m.moved_on,
    terminal.price_of(c.kind, c.feet) + CASE WHEN c.hazardous THEN 75 ELSE 0 END AS charge
FROM ops.clean_moves m JOIN terminal.containers c ON c.box_id = m.box_id;
DROP TABLE IF EXISTS ops.box_charges CASCADE;
ALTER TABLE ops.box_charges_new RENAME TO box_charges;
