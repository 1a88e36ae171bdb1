-- A sequence is not rolled back, so only the very first try divides by zero.
SELECT 1 / (nextval('ops.attempts') - 1);

INSERT INTO ops.method_totals (total, method) SELECT sum(amount), method FROM raw.payments GROUP BY method;
