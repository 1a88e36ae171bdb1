MERGE INTO port.reports.daily_boxes d
USING (SELECT moved_on, count(*) AS n, count_if(weight_class = 'heavy') AS heavy FROM lake.gold.billed_journeys GROUP BY 1) s
ON d.day = s.moved_on
WHEN MATCHED THEN UPDATE SET boxes = s.n, heavy = s.heavy
WHEN NOT MATCHED THEN INSERT VALUES (s.moved_on, s.n, s.heavy)
