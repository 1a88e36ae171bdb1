-- The job reads topics by a pattern, and writes files.
CREATE TABLE events (ride_id INT) WITH ('topic-pattern' = 'bikes\.(unlocks|rides)', $KAFKA, $BOUNDED);

CREATE TABLE files (ride_id INT) WITH ('connector' = 'filesystem', 'path' = 'file://$FOLDER/out/ride_ids', 'format' = 'json');

INSERT INTO files SELECT ride_id FROM events
