# Model-labelled from jobs/scenarios.py. truth.py describes the format.
tables:
  in/customers: customer_id country
  in/moves: customer_id country
  crm.customers: customer_id country
  crm.moves: customer_id country
edges:
  crm.customers:
    in/customers: customer_id>customer_id country>country
    crm.moves: customer_id>customer_id country>country
  crm.moves:
    in/moves: customer_id>customer_id country>country
reads:
  crm.customers: customer_id country
