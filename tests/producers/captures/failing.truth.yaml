# Model-labelled from jobs/scenarios.py. truth.py describes the format.
# The write fails, so this is what it would have made.
tables:
  in/orders: order_id customer_id amount status day
  out/checked: order_id
edges:
  out/checked:
    in/orders: order_id>order_id amount
unused:
  in/orders: customer_id status day
