DROP TABLE IF EXISTS port.reports.crane_league;

CREATE TABLE port.reports.crane_league AS
SELECT crane, busy / lifts AS pace, row_number() OVER (ORDER BY busy DESC) AS place FROM lake.yard.crane_totals
