TRUNCATE ops.berth_stays;
INSERT INTO ops.berth_stays
SELECT call_id, quay, v.name, arrived_on, hours * cranes
FROM terminal.calls JOIN terminal.berths USING (berth_id) JOIN terminal.vessels v USING (vessel_id)
WHERE status <> 'cancelled';
