# Model-labelled from jobs/scenarios.py. truth.py describes the format.
tables:
  in/orders: order_id customer_id amount status day
  in/customers: customer_id country
  out/revenue: country revenue day
  out/report: country revenue
edges:
  out/revenue:
    in/orders: amount>revenue day>day customer_id status
    in/customers: country>country customer_id
  out/report:
    out/revenue: country>country revenue>revenue
unused:
  in/orders: order_id
