-- The job declares only some fields of the topic, and looks up and writes Postgres tables.
CREATE TABLE unlocks (ride_id INT, station_id INT, seen_at AS PROCTIME()) WITH ('topic' = 'bikes.unlocks', $KAFKA, $BOUNDED);

CREATE TABLE stations (station_id INT, city STRING) WITH ('table-name' = 'raw.stations', $POSTGRES);

CREATE TABLE counts (city STRING, unlocks BIGINT, PRIMARY KEY (city) NOT ENFORCED) WITH ('table-name' = 'city_unlocks', $POSTGRES);

CREATE TEMPORARY VIEW located AS
SELECT ride_id, city FROM unlocks JOIN stations FOR SYSTEM_TIME AS OF seen_at ON stations.station_id = unlocks.station_id;

INSERT INTO counts SELECT city, count(ride_id) FROM located GROUP BY city
