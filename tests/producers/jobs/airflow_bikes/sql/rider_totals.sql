MERGE INTO ops.rider_totals AS totals
USING (
    SELECT rider_id, count(*) AS rides, sum(paid) AS spent, min(started_at) AS earliest
    FROM ops.ride_facts
    GROUP BY rider_id
) AS latest ON latest.rider_id = totals.rider_id
WHEN MATCHED THEN UPDATE SET rides = latest.rides, spent = latest.spent
WHEN NOT MATCHED THEN INSERT VALUES (latest.rider_id, latest.rides, latest.spent, latest.earliest);
