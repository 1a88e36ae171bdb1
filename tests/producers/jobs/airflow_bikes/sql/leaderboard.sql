CREATE TABLE ops.leaderboard_new AS
SELECT full_name AS name, spent FROM ops.rider_totals JOIN raw.riders USING (rider_id) ORDER BY rides DESC LIMIT 10;

ALTER TABLE ops.leaderboard RENAME TO leaderboard_old;
ALTER TABLE ops.leaderboard_new RENAME TO leaderboard;
DROP TABLE ops.leaderboard_old;
