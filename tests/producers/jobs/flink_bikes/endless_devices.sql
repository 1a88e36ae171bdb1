-- The job fails once and recovers. Other jobs give the names `source` and `sink` to other topics.
CREATE TABLE source (device STRING, sent_at TIMESTAMP_LTZ(3) METADATA FROM 'timestamp') WITH ('topic' = 'bikes.unlocks', $KAFKA);

CREATE TABLE sink (device STRING, sent_at TIMESTAMP_LTZ(3)) WITH ('topic' = 'bikes.devices', $KAFKA);

INSERT INTO sink SELECT fail_once(device), sent_at FROM source
