DO $$
BEGIN
    INSERT INTO ops.gateway_log SELECT gateway_ref FROM raw.payments;
END
$$;
