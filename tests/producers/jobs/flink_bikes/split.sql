-- One job holds two inserts that share no table.
CREATE TABLE unlocks (ride_id INT, rider_id INT, station_id INT, device STRING) WITH ('topic' = 'bikes.unlocks', $KAFKA, $BOUNDED);

CREATE TABLE batteries (bike_id INT, charge INT, firmware STRING) WITH ('topic' = 'bikes.batteries', $KAFKA, $BOUNDED);

CREATE TABLE rides (ride_id INT, rider_id INT) WITH ('topic' = 'bikes.rides', $KAFKA);

CREATE TABLE sink (bike_id INT) WITH ('topic' = 'bikes.low_batteries', $KAFKA);

EXECUTE STATEMENT SET BEGIN
INSERT INTO rides SELECT ride_id, rider_id FROM unlocks WHERE station_id > 0;
INSERT INTO sink SELECT bike_id FROM batteries WHERE charge < 20;
END
