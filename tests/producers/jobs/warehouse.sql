-- The dbt, Airflow and Trino jobs all start from this database of a made-up bike rental.
CREATE SCHEMA raw;

CREATE TABLE raw.riders (
    rider_id int, email text, full_name text, country text, birth_date date, referrer_id int, fax text
);
COMMENT ON TABLE raw.riders IS 'One row for each account.';
INSERT INTO raw.riders VALUES
    (1, 'A@example.com', 'Rider A', 'NO', '1990-01-01', NULL, NULL),
    (2, 'b@example.com', 'Rider B', 'PT', '1985-06-15', 1, NULL),
    (3, 'c@example.com', 'Rider C', 'NO', '2001-11-30', 2, NULL);

CREATE TABLE raw.stations (station_id int, name text, city text, capacity int, opened_on date);
INSERT INTO raw.stations VALUES (1, 'Harbour', 'Oslo', 20, '2020-05-01'), (2, 'Market', 'Porto', 12, '2021-04-01');

CREATE TABLE raw.rides (
    ride_id int, rider_id int, start_station_id int, end_station_id int, started_at timestamp, ended_at timestamp,
    fare numeric(8, 2), status text, promo_code text, device text
);
INSERT INTO raw.rides VALUES
    (1, 1, 1, 1, '2026-03-01 08:00', '2026-03-01 08:20', 3.50, 'done', NULL, 'phone'),
    (2, 2, 2, 2, '2026-03-01 09:00', '2026-03-01 09:45', 6.00, 'done', 'SPRING', 'card'),
    (3, 1, 1, 2, '2026-03-02 10:00', '2026-03-02 10:05', 1.00, 'disputed', NULL, 'phone'),
    (4, 3, 2, 1, '2026-03-02 11:00', '2026-03-02 11:01', 0.00, 'test', NULL, 'phone');

CREATE TABLE raw.payments (payment_id int, ride_id int, amount numeric(8, 2), method text, gateway_ref text);
INSERT INTO raw.payments VALUES (1, 1, 3.50, 'card', 'g1'), (2, 2, 6.00, 'voucher', 'g2'), (3, 3, 1.00, 'card', 'g3');

CREATE TABLE raw.blocklist (email text, reason text);
INSERT INTO raw.blocklist VALUES ('c@example.com', 'asked to be left out');

CREATE TABLE raw.fare_fixes (ride_id int, new_fare numeric(8, 2), approved boolean, note text);
INSERT INTO raw.fare_fixes VALUES (3, 0.50, true, 'flat tyre');

CREATE TABLE holidays (day date, label text);
INSERT INTO holidays VALUES ('2026-03-02', 'a local feast');
