CREATE SCHEMA lake.yard;

CREATE SCHEMA lake.gold;

CALL lake.system.register_table('yard', 'journeys', 'local:///lake/yard.db/journeys');

CALL lake.system.register_table('yard', 'crane_totals', 'local:///lake/yard.db/crane_totals');

CREATE VIEW lake.gold.billed_journeys AS
SELECT j.*, f.vessel_id FROM lake.yard.journeys j JOIN port.marts.call_facts f ON f.call_id = j.call_id WHERE f.revenue > 0
