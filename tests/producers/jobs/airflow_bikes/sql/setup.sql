CREATE SCHEMA IF NOT EXISTS ops;
CREATE SEQUENCE IF NOT EXISTS ops.attempts;
CREATE TABLE IF NOT EXISTS ops.rider_totals (rider_id int, rides bigint, spent numeric, first_seen timestamp);
CREATE TABLE IF NOT EXISTS ops.station_days (station text, day date, takings numeric, holiday text);
CREATE TABLE IF NOT EXISTS ops.leaderboard (name text, spent numeric);
CREATE TABLE IF NOT EXISTS ops.method_totals (method text, total numeric, loaded_at timestamp DEFAULT now());
CREATE TABLE IF NOT EXISTS ops.gateway_log (reference text);
CREATE TABLE IF NOT EXISTS ops.city_exports (city text, ride_id int, fare numeric);
