CREATE TABLE ops.promo_draft AS
SELECT promo_code AS code, count(ride_id) AS uses FROM ops.ride_facts GROUP BY promo_code;
