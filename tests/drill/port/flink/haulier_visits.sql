CREATE TABLE scans (haulier_id INT, waited INT, seen_at AS PROCTIME()) WITH ('topic' = 'gate.scans', $KAFKA, $BOUNDED);

CREATE TABLE hauliers (haulier_id INT, name STRING, banned BOOLEAN) WITH ('table-name' = 'terminal.hauliers', $POSTGRES);

CREATE TABLE visits (haulier STRING, visits BIGINT, waited INT, PRIMARY KEY (haulier) NOT ENFORCED)
WITH ('table-name' = 'live.haulier_visits', $POSTGRES);

INSERT INTO visits
SELECT h.name, count(*), sum(s.waited)
FROM scans s JOIN hauliers FOR SYSTEM_TIME AS OF s.seen_at h ON h.haulier_id = s.haulier_id
WHERE NOT h.banned GROUP BY h.name
