# Lineway on one host. docs/deployment.md explains the first start, scaling and running without Kafka.
name: lineway

include: [deploy/airflow/compose.yaml]

x-environment: &environment
  LINEWAY_HOST: 0.0.0.0
  LINEWAY_PORT: "8585"
  LINEWAY_DATABASE_URL: postgresql://lineway@postgres:5432/lineway
  # Apart from the URL, so that no character of it needs escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one, as in echo POSTGRES_PASSWORD=$$(openssl rand -hex 24) >> .env}
  LINEWAY_KAFKA_BOOTSTRAP_SERVERS: kafka:9092
  LINEWAY_KAFKA_SECURITY_PROTOCOL: SASL_PLAINTEXT
  LINEWAY_KAFKA_SASL_USERNAME: lineway
  LINEWAY_KAFKA_SASL_PASSWORD: ${KAFKA_PASSWORD:-${POSTGRES_PASSWORD}}
  LINEWAY_KAFKA_PARTITIONS: ${LINEWAY_KAFKA_PARTITIONS:-6}
  LINEWAY_KAFKA_GRACE_DAYS: ${LINEWAY_KAFKA_GRACE_DAYS:-}
  LINEWAY_LOG_LEVEL: ${LINEWAY_LOG_LEVEL:-}
  LINEWAY_RETAIN_EVENTS_DAYS: ${LINEWAY_RETAIN_EVENTS_DAYS:-}
  LINEWAY_RETAIN_RUNS_DAYS: ${LINEWAY_RETAIN_RUNS_DAYS:-}
  LINEWAY_TOKEN_EVENTS_PER_SECOND: ${LINEWAY_TOKEN_EVENTS_PER_SECOND:-}

# docs/sign-in.md explains these. Gateways need the roles too, to check personal tokens.
x-sign-in: &sign-in
  LINEWAY_OIDC_ISSUER: ${LINEWAY_OIDC_ISSUER:-}
  LINEWAY_OIDC_VIEWER_GROUPS: ${LINEWAY_OIDC_VIEWER_GROUPS:-}
  LINEWAY_OIDC_EDITOR_GROUPS: ${LINEWAY_OIDC_EDITOR_GROUPS:-}
  LINEWAY_OIDC_ADMIN_GROUPS: ${LINEWAY_OIDC_ADMIN_GROUPS:-}
  LINEWAY_OIDC_INGEST_AUDIENCE: ${LINEWAY_OIDC_INGEST_AUDIENCE:-}
  LINEWAY_OIDC_INGEST_SUBJECTS: ${LINEWAY_OIDC_INGEST_SUBJECTS:-}

x-lineway: &lineway
  # No `image`: each service gets a local one from the same cached layers, and no registry is asked for it.
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment: *environment
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *lineway
  restart: unless-stopped
  stop_grace_period: 45s
  depends_on:
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import os, urllib.request as u; u.build_opener(u.ProxyHandler({})).open(f"http://127.0.0.1:{os.environ['LINEWAY_PORT']}/readyz")
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  postgres:
    image: postgres:18
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=2GB, -c, jit=off]
    environment:
      POSTGRES_USER: lineway
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql"]
    shm_size: 256mb
    restart: unless-stopped
    stop_grace_period: 60s
    healthcheck:
      # Over TCP, which the image opens only once its first-time set-up is over.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lineway]
      interval: 5s
      start_period: 60s

  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      # Every user of a Linux host can reach a container's address, so only its own loopback needs no password.
      KAFKA_LISTENERS: CLIENTS://:9092,CONTROLLER://localhost:9093,LOCAL://localhost:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka:9092,LOCAL://localhost:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENTS:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT,LOCAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: LOCAL
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_LISTENER_NAME_CLIENTS_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        user_lineway="${KAFKA_PASSWORD:-${POSTGRES_PASSWORD}}";
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # With one broker there is no other copy, so an acknowledged event must be on disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9094"]
      interval: 30s
      timeout: 20s
      start_period: 120s

  migrate:
    <<: *lineway
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

  gateway:
    <<: *server
    command: [gateway]
    environment:
      <<: [*environment, *sign-in]
      LINEWAY_OUTSIDE_JWKS_URL: ${LINEWAY_OUTSIDE_JWKS_URL:-}
      LINEWAY_OUTSIDE_SUBJECTS: ${LINEWAY_OUTSIDE_SUBJECTS:-}
      LINEWAY_OUTSIDE_ISSUER: ${LINEWAY_OUTSIDE_ISSUER:-}

  resolver:
    <<: *server
    command: [resolver]

  writer:
    <<: *server
    command: [writer]

  api:
    <<: *server
    command: [api]
    environment:
      <<: [*environment, *sign-in]
      LINEWAY_SECRET_KEY: ${LINEWAY_SECRET_KEY:-${POSTGRES_PASSWORD}}
      LINEWAY_PUBLIC_URL: ${LINEWAY_PUBLIC_URL:-}
      LINEWAY_OIDC_CLIENT_ID: ${LINEWAY_OIDC_CLIENT_ID:-}
      LINEWAY_OIDC_CLIENT_SECRET: ${LINEWAY_OIDC_CLIENT_SECRET:-}
      LINEWAY_OIDC_SCOPES: ${LINEWAY_OIDC_SCOPES:-}
      LINEWAY_OIDC_GROUPS_CLAIM: ${LINEWAY_OIDC_GROUPS_CLAIM:-}
      LINEWAY_OIDC_SESSION_HOURS: ${LINEWAY_OIDC_SESSION_HOURS:-}
      LINEWAY_REPLICA_URL: ${LINEWAY_REPLICA_URL:-}
      LINEWAY_REPLICA_MAX_LAG_SECONDS: ${LINEWAY_REPLICA_MAX_LAG_SECONDS:-}
      LINEWAY_ARCHIVE_URL: ${LINEWAY_ARCHIVE_URL:-}
      LINEWAY_ARCHIVE_AFTER_DAYS: ${LINEWAY_ARCHIVE_AFTER_DAYS:-}
      # With no value, each of these is passed on only if it is set.
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_REGION:
      AWS_ENDPOINT_URL:

  publish:
    <<: *server
    profiles: [openmetadata]
    command: [publish]
    environment:
      <<: *environment
      LINEWAY_OPENMETADATA_URL: ${LINEWAY_OPENMETADATA_URL:-}
      LINEWAY_OPENMETADATA_TOKEN: ${LINEWAY_OPENMETADATA_TOKEN:-}

  # The only published port, so that every Lineway service can be scaled.
  proxy:
    image: caddy:2
    ports: ["${LINEWAY_PUBLISH:-127.0.0.1:8585}:8585"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro"]
    restart: unless-stopped
    depends_on:
      gateway: {condition: service_healthy}
      api: {condition: service_healthy}

volumes:
  postgres:
  kafka:
