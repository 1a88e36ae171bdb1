CREATE SCHEMA depot;
CREATE TABLE depot.arrivals AS SELECT text '7' AS bike;
CREATE TABLE depot.loaded (bike text);
CREATE TABLE depot.counted (bike text);
CREATE TABLE depot.report (bike text);
CREATE TABLE depot.repaired (bike text);
CREATE SEQUENCE depot.loads;
-- The second run of `count` asks for more values than this gives.
CREATE SEQUENCE depot.counts START 10 MINVALUE 9 MAXVALUE 10;
