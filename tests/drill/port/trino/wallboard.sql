SELECT day, boxes FROM port.reports.daily_boxes WHERE heavy > 0 ORDER BY day
