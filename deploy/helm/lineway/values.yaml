image:
  # Required: where you pushed the image built from deploy/Dockerfile.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullSecrets: []

database:
  # Required: a Secret whose `url` key holds postgresql://USER:PASSWORD@HOST/DATABASE. Channels also need a long random
  # text in its `secretKey`, with which their URLs are encrypted in the database.
  secret: ""
  # A Secret whose `url` key leads to one streaming replica. The API reads there while it lags by less than this.
  replicaSecret: ""
  replicaMaxLagSeconds: 30

# Naming a place lets the API move old raw events there from Postgres; docs/archive.md explains it.
archive:
  # s3://BUCKET/PREFIX
  url: ""
  afterDays: 30
  # A Secret that holds AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and perhaps AWS_ENDPOINT_URL.
  secret: ""

kafka:
  # With false, the gateways resolve and write events themselves, and no resolver or writer runs.
  enabled: true
  # Required with Kafka: HOST:PORT,HOST:PORT
  bootstrapServers: ""
  # Starts the name of every topic and consumer group.
  prefix: lineway
  # Of each topic, when it is created. Also the most resolvers, or writers, that can have work.
  partitions: 6
  # How gateways compress events: zstd, gzip or none.
  compression: zstd
  # How long Kafka keeps what Postgres already holds. Make it longer than the age of any backup that you would restore.
  graceDays: 7
  tls:
    enabled: false
    # A Secret with `ca.crt`, for a private authority.
    caSecret: ""
    # A Secret with `tls.crt` and `tls.key`, for brokers that ask for a client certificate.
    clientSecret: ""
  sasl:
    # A Secret with `username` and `password`. Naming one turns SASL on.
    secret: ""
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER. For the last, `username` and `password` are the client's id
    # and secret, and the Secret also holds `tokenUrl`.
    mechanism: SCRAM-SHA-512
    # For OAUTHBEARER: which of the keys `scope` and `extensions` (NAME=VALUE,NAME=VALUE) the Secret holds too.
    oauthKeys: []

ingress:
  enabled: false
  className: ""
  # Both required with an ingress: tokens never travel without TLS.
  host: ""
  tlsSecret: ""
  annotations:
    # The gateway takes 32 MiB; this controller's own limit is 1 MiB.
    nginx.ingress.kubernetes.io/proxy-body-size: 33m

# Where browsers reach Lineway, with any path prefix. Default: the ingress's host.
publicUrl: ""

# Naming an OpenID Connect issuer turns single sign-on on; docs/sign-in.md explains each value.
oidc:
  issuer: ""
  clientId: ""
  # A Secret whose `clientSecret` key holds the client's secret. Only the API gets it.
  secret: ""
  scopes: ""
  groupsClaim: groups
  # A person in none of these groups may do nothing.
  viewerGroups: []
  editorGroups: []
  adminGroups: []
  sessionHours: 12
  # The provider's client-credentials tokens may send events if they have this audience and one of these subjects.
  ingestAudience: ""
  ingestSubjects: []

# Scales resolvers and writers on consumer lag, from their `replicas` up to `kafka.partitions`. Needs KEDA.
autoscaling:
  enabled: false
  # Waiting events per resolver.
  lagThreshold: 5000
  # Waiting messages per writer. Each holds the facts of up to 500 events.
  writerLagThreshold: 20

# Naming a server runs `lineway publish`, which keeps its lineage in step with Lineway's.
openmetadata:
  url: ""
  # A Secret whose `token` key holds a bot's token.
  secret: ""

gateway:
  replicas: 2
  resources: &resources
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
resolver:
  replicas: 1
  resources: *resources
writer:
  replicas: 1
  resources: *resources
api:
  replicas: 2
  resources: *resources
publish:
  replicas: 1
  resources: *resources
migrate:
  resources: *resources

# For every pod.
extraEnv: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
