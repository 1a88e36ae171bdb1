CREATE TABLE ops.approved_fixes AS SELECT ride_id, new_fare FROM raw.fare_fixes WHERE approved;
