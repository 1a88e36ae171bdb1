# Model-labelled from jobs/scenarios.py. truth.py describes the format.
tables:
  in/customers: customer_id country
  geo.draft: customer_id country
  geo.residents: customer_id country
  geo.countries: country
gone: [geo.draft]
edges:
  geo.draft:
    in/customers: customer_id>customer_id country>country
  geo.residents:
    geo.draft: customer_id>customer_id country>country
  geo.countries:
    geo.residents: country>country
unused:
  geo.residents: customer_id
