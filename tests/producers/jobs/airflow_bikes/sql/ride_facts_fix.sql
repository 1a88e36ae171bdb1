UPDATE ops.ride_facts AS facts SET fare = fixes.new_fare
FROM ops.approved_fixes AS fixes
WHERE fixes.ride_id = facts.ride_id;
