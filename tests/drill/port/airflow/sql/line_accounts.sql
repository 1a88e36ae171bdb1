MERGE INTO ops.line_accounts a
USING (
    SELECT l.line_id, l.name, l.credit_limit - (SELECT sum(charge) FROM ops.box_charges c WHERE c.line_id = l.line_id) AS left_over
    FROM terminal.shipping_lines l
) s ON a.line_id = s.line_id
WHEN MATCHED THEN UPDATE SET line = s.name, headroom = left_over, suspended = left_over < 0
WHEN NOT MATCHED THEN INSERT VALUES (s.line_id, s.name, left_over, left_over < 0);
