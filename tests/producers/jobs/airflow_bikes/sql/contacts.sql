CREATE OR REPLACE VIEW ops.contacts AS
SELECT rider_id, lower(email) AS address, md5(full_name) AS name_hash
FROM raw.riders
WHERE email NOT IN (SELECT email FROM raw.blocklist);
