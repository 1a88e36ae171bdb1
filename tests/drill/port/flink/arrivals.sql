CREATE TABLE scans (scan_id INT, box_id INT, lane STRING, plate STRING, seen_at AS PROCTIME())
WITH ('topic' = 'gate.scans', $KAFKA, $BOUNDED);

CREATE TABLE boxes (box_id INT, kilos INT, hazardous BOOLEAN) WITH ('table-name' = 'terminal.containers', $POSTGRES);

CREATE TABLE arrivals (scan_id INT, box_id INT, lane STRING, truck STRING, kilos INT) WITH ('topic' = 'gate.arrivals', $KAFKA);

INSERT INTO arrivals
SELECT s.scan_id, s.box_id, s.lane, upper(s.plate), b.kilos
FROM scans s JOIN boxes FOR SYSTEM_TIME AS OF s.seen_at b ON b.box_id = s.box_id WHERE NOT b.hazardous
