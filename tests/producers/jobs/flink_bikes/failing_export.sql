-- No firmware name is a number, so the job fails on every restart.
CREATE TABLE source (firmware STRING) WITH ('topic' = 'bikes.batteries', $KAFKA, $BOUNDED);

CREATE TABLE versions (version INT) WITH ('topic' = 'bikes.versions', $KAFKA);

INSERT INTO versions SELECT CAST(firmware AS INT) FROM source
