CREATE TABLE scans (lane STRING, waited INT) WITH ('topic' = 'gate.scans', $KAFKA, $BOUNDED);

CREATE TABLE readings (box_id INT, celsius INT, setpoint INT) WITH ('topic' = 'reefer.readings', $KAFKA, $BOUNDED);

CREATE TABLE alarms (box_id INT, excess INT) WITH ('topic' = 'reefer.alarms', $KAFKA);

CREATE TABLE waits (lane STRING, longest INT, trucks BIGINT, PRIMARY KEY (lane) NOT ENFORCED)
WITH ('table-name' = 'live.lane_waits', $POSTGRES);

EXECUTE STATEMENT SET BEGIN
INSERT INTO alarms SELECT box_id, celsius - setpoint FROM readings WHERE celsius > setpoint + 3;
INSERT INTO waits SELECT lane, max(waited), count(*) FROM scans WHERE lane IS NOT NULL GROUP BY lane;
END
