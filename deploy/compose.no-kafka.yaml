# Laid over compose.yaml: with no broker set, the gateway resolves and writes events itself.
x-no-broker: &no-broker
  environment:
    LINEWAY_KAFKA_BOOTSTRAP_SERVERS: ""

services:
  kafka: !reset null
  resolver: !reset null
  writer: !reset null
  migrate:
    <<: *no-broker
    depends_on: !override
      postgres: {condition: service_healthy}
  gateway: *no-broker
  api: *no-broker
