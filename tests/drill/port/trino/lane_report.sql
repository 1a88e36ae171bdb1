DROP TABLE IF EXISTS port.reports.lane_report;

CREATE TABLE port.reports.lane_report AS
SELECT w.*, (SELECT count(*) FROM lake.gold.billed_journeys j WHERE j.lane = w.lane) AS billed
FROM port.live.lane_waits w WHERE w.longest > 5
