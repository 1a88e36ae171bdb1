DROP TABLE IF EXISTS ops.ride_facts;

CREATE TABLE ops.ride_facts AS
WITH finished AS (
    SELECT ride_id, rider_id, start_station_id, started_at, fare, promo_code FROM raw.rides WHERE status <> 'test'
), payments AS (
    SELECT ride_id, sum(amount) AS paid FROM raw.payments GROUP BY ride_id
)
SELECT finished.*, paid, city
FROM finished
LEFT JOIN payments USING (ride_id)
JOIN raw.stations ON station_id = start_station_id;
