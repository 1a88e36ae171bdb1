CREATE TEMPORARY TABLE day_sums AS
SELECT stations.name, started_at::date AS ride_day, sum(fare) AS fares
FROM ops.ride_facts
JOIN raw.stations ON stations.station_id = ride_facts.start_station_id
GROUP BY 1, 2;

DELETE FROM ops.station_days WHERE day IN (SELECT ride_day FROM day_sums);

-- The columns go in by position, under other names.
INSERT INTO ops.station_days SELECT day_sums.*, label FROM day_sums LEFT JOIN holidays ON day = ride_day;
