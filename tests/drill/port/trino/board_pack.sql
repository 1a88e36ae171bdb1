DELETE FROM port.reports.board_pack;

INSERT INTO port.reports.board_pack
SELECT region, measure, amount
FROM port.marts.line_statements CROSS JOIN UNNEST(ARRAY['revenue', 'held'], ARRAY[revenue, value_held]) AS t (measure, amount)
WHERE headroom > 0
UNION ALL SELECT crane, 'pace', pace FROM port.reports.crane_league WHERE place <= 2
UNION ALL SELECT quay, 'hours', max(hours_so_far) FROM port.marts.quay_usage GROUP BY quay
