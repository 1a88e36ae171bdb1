# Model-labelled from jobs/scenarios.py. truth.py describes the format.
tables:
  in/orders: order_id customer_id amount status day
  shop.orders: customer_id amount status
  shop.paid: customer_id amount
  shop.totals: customer_id total
edges:
  shop.orders:
    in/orders: customer_id>customer_id amount>amount status>status
  shop.paid:
    shop.orders: customer_id>customer_id amount>amount status
  shop.totals:
    shop.paid: customer_id>customer_id amount>total
unused:
  in/orders: order_id day
