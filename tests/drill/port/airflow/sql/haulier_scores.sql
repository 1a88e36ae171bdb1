INSERT INTO ops.haulier_scores (haulier, score, band)
SELECT haulier, 100 - waited / visits, CASE WHEN visits > 1 THEN 'regular' ELSE 'rare' END FROM live.haulier_visits
ON CONFLICT (haulier) DO UPDATE SET score = excluded.score, band = excluded.band;
DELETE FROM ops.haulier_scores s USING terminal.hauliers h WHERE h.name = s.haulier AND h.licence NOT LIKE 'L%';
