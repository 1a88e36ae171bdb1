# Model-labelled from jobs/scenarios.py. truth.py describes the format.
# Spark gives every topic the columns of a Kafka record.
tables:
  web.clicks: key value topic partition offset timestamp timestampType
  web.pages: value
  out/batches: page seen_at
  out/clicks: page seen_at
edges:
  web.pages:
    web.clicks: value>value timestamp
  out/batches:
    web.clicks: value>page timestamp>seen_at
  out/clicks:
    web.clicks: value>page timestamp>seen_at
unused:
  web.clicks: key topic partition offset timestampType
