INSERT INTO ops.city_exports (city, ride_id, fare)
SELECT city, ride_id, fare FROM ops.ride_facts WHERE city = %(city)s AND fare >= %(minimum)s::numeric;
