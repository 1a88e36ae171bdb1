-- `warehouse` is a Postgres catalog and `lake` an Iceberg one. Statements are separated by a semicolon and a blank line.
CREATE SCHEMA lake.bikes;

USE lake.bikes;

CREATE TABLE lake.bikes.rides AS
WITH finished AS (SELECT * FROM warehouse.raw.rides WHERE status <> 'test'),
payments AS (SELECT ride_id, sum(amount) AS paid FROM warehouse.raw.payments GROUP BY ride_id)
SELECT finished.ride_id, rider_id, started_at, fare, paid, city
FROM finished
LEFT JOIN payments ON payments.ride_id = finished.ride_id
JOIN warehouse.raw.stations ON station_id = start_station_id;

CREATE VIEW lake.bikes.contacts AS
SELECT rider_id, lower(email) AS address, country
FROM warehouse.raw.riders
WHERE email NOT IN (SELECT email FROM warehouse.raw.blocklist);

CREATE TABLE mailing AS SELECT to_hex(md5(to_utf8(address))) AS address_hash FROM contacts WHERE country = 'NO';

CREATE TABLE lake.bikes.ledger (ride_id integer, amount decimal(8, 2), origin varchar);

INSERT INTO lake.bikes.ledger SELECT ride_id, amount, 'payment' FROM warehouse.raw.payments WHERE method = 'card';

INSERT INTO lake.bikes.ledger (amount, ride_id) SELECT -new_fare, ride_id FROM warehouse.raw.fare_fixes;

INSERT INTO lake.bikes.ledger SELECT ride_id, amount, 'payment' FROM warehouse.raw.payments WHERE method = 'voucher';

MERGE INTO lake.bikes.rides AS rides
USING warehouse.raw.fare_fixes AS fixes ON fixes.ride_id = rides.ride_id
WHEN MATCHED AND fixes.approved THEN UPDATE SET fare = fixes.new_fare;

UPDATE lake.bikes.ledger SET origin = (SELECT max(label) FROM warehouse.public.holidays) WHERE origin IS NULL;

DELETE FROM lake.bikes.rides WHERE rider_id IN (SELECT rider_id FROM warehouse.raw.riders WHERE birth_date > DATE '2010-01-01');

ALTER TABLE lake.bikes.rides EXECUTE optimize;

CREATE MATERIALIZED VIEW lake.bikes.city_revenue AS
SELECT city, count(*) AS ride_count, sum(paid) AS revenue FROM lake.bikes.rides GROUP BY city;

REFRESH MATERIALIZED VIEW lake.bikes.city_revenue;

CREATE TABLE lake.bikes.name_parts_draft AS
SELECT rider_id, part FROM warehouse.raw.riders CROSS JOIN UNNEST(split(full_name, ' ')) AS parts (part);

ALTER TABLE lake.bikes.name_parts_draft RENAME TO lake.bikes.name_parts;

CREATE OR REPLACE TABLE lake.bikes.top_rides AS
SELECT ride_id, rank() OVER (PARTITION BY city ORDER BY fare DESC) AS place, "$path" AS data_file FROM lake.bikes.rides;

CREATE TABLE warehouse.public.top_rides AS SELECT * FROM lake.bikes.top_rides;

SELECT city FROM lake.bikes.city_revenue WHERE revenue > 1;

SELECT capacity FROM warehouse.raw.stations;

SELECT count(*) FROM lake.bikes."rides$snapshots";

SELECT table_name FROM lake.information_schema.tables;

-- This one fails while it runs.
INSERT INTO lake.bikes.ledger SELECT ride_id, amount, CAST(1 / (ride_id - 1) AS varchar) FROM lake.bikes.ledger;

-- This one fails before it is planned.
INSERT INTO lake.bikes.ledger SELECT * FROM warehouse.raw.no_such_table;
