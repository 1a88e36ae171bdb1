-- The port's database as its own migrations leave it. No job reports any of this.
CREATE SCHEMA terminal; CREATE SCHEMA customs; CREATE SCHEMA live; CREATE SCHEMA ops; CREATE SCHEMA science; CREATE SCHEMA reports;

CREATE TABLE terminal.shipping_lines (line_id int, name text, country text, credit_limit int, contact_email text, active boolean);
INSERT INTO terminal.shipping_lines VALUES
    (1, 'Boreal', 'NO', 900, 'boreal@example.com', true), (2, 'Austral', 'CL', 400, 'austral@example.com', true),
    (3, 'Levant', 'GR', 100, 'levant@example.com', false);

CREATE TABLE terminal.vessels (vessel_id int, name text, flag text, capacity int, line_id int, built int);
INSERT INTO terminal.vessels VALUES (1, 'Tern', 'NO', 800, 1, 2009), (2, 'Petrel', 'PA', 2400, 2, 2018), (3, 'Skua', 'GR', 1200, 3, 1998);

CREATE TABLE terminal.berths (berth_id int, quay text, depth int, cranes int);
INSERT INTO terminal.berths VALUES (1, 'north', 12, 2), (2, 'south', 16, 4);

CREATE TABLE terminal.calls (call_id int, vessel_id int, berth_id int, arrived_on date, hours int, status text, pilot text);
INSERT INTO terminal.calls VALUES
    (1, 1, 1, '2026-05-01', 9, 'sailed', 'P1'), (2, 2, 2, '2026-05-02', 20, 'sailed', 'P2'),
    (3, 3, 1, '2026-05-03', 14, 'alongside', 'P1'), (4, 1, 2, '2026-05-04', 1, 'cancelled', 'P3');

CREATE TABLE terminal.containers (box_id int, line_id int, feet int, kind text, kilos int, hazardous boolean);
INSERT INTO terminal.containers VALUES
    (1, 1, 20, 'dry', 9000, false), (2, 1, 40, 'reefer', 21000, false), (3, 2, 40, 'dry', 26000, true),
    (4, 3, 20, 'reefer', 7000, false), (5, 2, 20, 'dry', 2200, false);

CREATE TABLE terminal.moves (move_id int, call_id int, box_id int, crane text, direction text, seconds int, moved_on date, voided boolean);
INSERT INTO terminal.moves VALUES
    (1, 1, 1, 'C1', 'in', 95, '2026-05-01', false), (2, 1, 2, 'C1', 'in', 900, '2026-05-01', false),
    (3, 2, 3, 'C2', 'out', 120, '2026-05-02', false), (4, 3, 4, 'C2', 'in', 80, '2026-05-03', false),
    (5, 2, 5, 'C3', 'in', 70, '2026-05-02', false), (6, 2, 5, 'C3', 'out', 5, '2026-05-02', true);

CREATE TABLE terminal.move_corrections (move_id int, seconds int, approved boolean, reason text);
INSERT INTO terminal.move_corrections VALUES (2, 110, true, 'clock'), (3, 1, false, 'typo');

CREATE TABLE terminal.tariffs (kind text, feet int, price int, agreed_on date);
INSERT INTO terminal.tariffs VALUES
    ('dry', 20, 100, '2026-01-01'), ('dry', 40, 160, '2026-01-01'), ('reefer', 20, 180, '2026-02-01'), ('reefer', 40, 260, '2026-02-01');

CREATE TABLE terminal.hauliers (haulier_id int, name text, licence text, banned boolean, town text);
INSERT INTO terminal.hauliers VALUES (1, 'Quick', 'L1', false, 'Moss'), (2, 'Heavy', 'L2', false, 'Ski'), (3, 'Shady', 'L3', true, 'Ski');

CREATE TABLE customs.declarations (declaration_id int, box_id int, importer text, declared_value int, goods_code text, origin text);
INSERT INTO customs.declarations VALUES
    (1, 1, 'I1', 5000, '0302', 'NO'), (2, 3, 'I2', 90000, '2807', 'CL'), (3, 4, 'I3', 700, '0805', 'GR');

CREATE TABLE customs.inspections (declaration_id int, outcome text, inspector text, inspected_on date);
INSERT INTO customs.inspections VALUES (1, 'cleared', 'K1', '2026-05-02'), (2, 'held', 'K2', '2026-05-03'), (3, 'held', 'K1', '2026-05-04');

CREATE VIEW terminal.active_lines AS SELECT line_id, name, country FROM terminal.shipping_lines WHERE active;

CREATE FUNCTION terminal.price_of(text, int) RETURNS int LANGUAGE sql STABLE
    AS 'SELECT price FROM terminal.tariffs WHERE kind = $1 AND feet = $2';

CREATE TABLE live.haulier_visits (haulier text PRIMARY KEY, visits bigint, waited int);
CREATE TABLE live.lane_waits (lane text PRIMARY KEY, longest int, trucks bigint);
CREATE TABLE ops.berth_stays (stay_id int, quay text, vessel text, began_on date, crane_hours int);
CREATE TABLE ops.line_accounts (line_id int, line text, headroom int, suspended boolean);
CREATE TABLE ops.haulier_scores (haulier text PRIMARY KEY, score int, band text);
CREATE TABLE reports.board_pack (subject text, measure text, amount bigint);
CREATE TABLE reports.daily_boxes (day date PRIMARY KEY, boxes bigint, heavy bigint);
