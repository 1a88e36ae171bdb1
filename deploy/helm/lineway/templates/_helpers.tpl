{{- define "lineway.name" -}}
{{- ternary .Release.Name (printf "%s-lineway" .Release.Name) (contains "lineway" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{/* The templates below take (dict "root" $ "component" NAME). */}}

{{- define "lineway.selector" -}}
app.kubernetes.io/name: lineway
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "lineway.metadata" -}}
name: {{ include "lineway.name" .root }}-{{ .component }}
labels:
  {{- include "lineway.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* A pod's spec. It ends inside its one container, which the caller can go on describing. */}}
{{- define "lineway.pod" -}}
{{- $values := .root.Values -}}
{{- $tls := $values.kafka.tls -}}
{{- $certificates := compact (list $tls.caSecret $tls.clientSecret) -}}
automountServiceAccountToken: false
# Service links would set variables such as LINEWAY_PORT.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- if $certificates }}
  - name: kafka-tls
    projected:
      sources:
        {{- with $tls.caSecret }}
        - secret: {name: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
        {{- with $tls.clientSecret }}
        - secret: {name: {{ quote . }}, items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]}
        {{- end }}
  {{- end }}
containers:
  - name: {{ .component }}
    image: {{ required "Set image.repository to where you pushed the image built from deploy/Dockerfile" $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}
    args: [{{ .component }}]
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    resources: {{ toJson (get $values .component).resources }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      {{- if $certificates }}
      - {name: kafka-tls, mountPath: /etc/lineway/kafka, readOnly: true}
      {{- end }}
    {{- if and (eq .component "api") $values.archive.secret }}
    envFrom:
      - secretRef: {name: {{ quote $values.archive.secret }}}
    {{- end }}
    env:
      {{- include "lineway.env" $values | nindent 6 }}
      {{- if and $values.oidc.issuer (has .component (list "gateway" "api")) }}
      {{- include "lineway.oidcEnv" $values.oidc | nindent 6 }}
      {{- end }}
      {{- if eq .component "api" }}
      {{- $publicUrl := $values.publicUrl | default (ternary (printf "https://%s" $values.ingress.host) "" $values.ingress.enabled) }}
      {{- with $publicUrl }}
      - {name: LINEWAY_PUBLIC_URL, value: {{ quote . }}}
      {{- end }}
      - name: LINEWAY_SECRET_KEY
        valueFrom:
          secretKeyRef: {name: {{ quote $values.database.secret }}, key: secretKey, optional: true}
      {{- with $values.database.replicaSecret }}
      - name: LINEWAY_REPLICA_URL
        valueFrom:
          secretKeyRef: {name: {{ quote . }}, key: url}
      - {name: LINEWAY_REPLICA_MAX_LAG_SECONDS, value: {{ quote $values.database.replicaMaxLagSeconds }}}
      {{- end }}
      {{- with $values.archive.url }}
      {{- if not (hasPrefix "s3://" .) }}
      {{- fail "archive.url must be like s3://BUCKET/PREFIX, since a pod's folders do not last" }}
      {{- end }}
      - {name: LINEWAY_ARCHIVE_URL, value: {{ quote . }}}
      - {name: LINEWAY_ARCHIVE_AFTER_DAYS, value: {{ quote $values.archive.afterDays }}}
      {{- end }}
      {{- if $values.oidc.clientId }}
      - {name: LINEWAY_OIDC_CLIENT_ID, value: {{ quote $values.oidc.clientId }}}
      - name: LINEWAY_OIDC_CLIENT_SECRET
        valueFrom:
          secretKeyRef: {name: {{ required "Set oidc.secret" $values.oidc.secret | quote }}, key: clientSecret}
      {{- end }}
      {{- end }}
      {{- if eq .component "publish" }}
      - {name: LINEWAY_OPENMETADATA_URL, value: {{ quote $values.openmetadata.url }}}
      - name: LINEWAY_OPENMETADATA_TOKEN
        valueFrom:
          secretKeyRef: {name: {{ required "Set openmetadata.secret" $values.openmetadata.secret | quote }}, key: token}
      {{- end }}
{{- end }}

{{/* Takes the root. KEDA connects from its own namespace, where a bare service name would mean another service. */}}
{{- define "lineway.brokersForKeda" -}}
{{- $brokers := list -}}
{{- range splitList "," (nospace .Values.kafka.bootstrapServers) -}}
{{- $brokers = append $brokers (regexReplaceAll "^([A-Za-z0-9-]+)(:[0-9]+)?$" . (printf "${1}.%s.svc${2}" $.Release.Namespace)) -}}
{{- end -}}
{{- join "," $brokers -}}
{{- end }}

{{/* Takes .Values.oidc. Gateways need the roles too, to check personal tokens. */}}
{{- define "lineway.oidcEnv" -}}
{{- range $key, $value := omit . "clientId" "secret" }}
{{- if $value }}
- {name: LINEWAY_OIDC_{{ snakecase $key | upper }}, value: {{ ternary (toJson $value) (toString $value) (kindIs "slice" $value) | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes .Values. */}}
{{- define "lineway.env" -}}
- {name: LINEWAY_HOST, value: 0.0.0.0}
- {name: LINEWAY_PORT, value: "8585"}
- name: LINEWAY_DATABASE_URL
  valueFrom:
    secretKeyRef: {name: {{ required "Set database.secret to a Secret whose `url` key holds the Postgres URL" .database.secret | quote }}, key: url}
{{- if .kafka.enabled }}
{{- with .kafka }}
- {name: LINEWAY_KAFKA_BOOTSTRAP_SERVERS, value: {{ required "Set kafka.bootstrapServers, or kafka.enabled=false" .bootstrapServers | quote }}}
- {name: LINEWAY_KAFKA_PREFIX, value: {{ quote .prefix }}}
- {name: LINEWAY_KAFKA_PARTITIONS, value: {{ quote .partitions }}}
- {name: LINEWAY_KAFKA_COMPRESSION, value: {{ quote .compression }}}
- {name: LINEWAY_KAFKA_GRACE_DAYS, value: {{ quote .graceDays }}}
- {name: LINEWAY_KAFKA_SECURITY_PROTOCOL, value: {{ if .sasl.secret }}SASL_{{ end }}{{ ternary "SSL" "PLAINTEXT" .tls.enabled }}}
{{- if and (or .tls.caSecret .tls.clientSecret) (not .tls.enabled) }}
{{- fail "kafka.tls names a Secret, so set kafka.tls.enabled=true" }}
{{- end }}
{{- if .tls.caSecret }}
- {name: LINEWAY_KAFKA_SSL_CA_FILE, value: /etc/lineway/kafka/ca.crt}
{{- end }}
{{- if .tls.clientSecret }}
- {name: LINEWAY_KAFKA_SSL_CERT_FILE, value: /etc/lineway/kafka/tls.crt}
- {name: LINEWAY_KAFKA_SSL_KEY_FILE, value: /etc/lineway/kafka/tls.key}
{{- end }}
{{- if .sasl.secret }}
- {name: LINEWAY_KAFKA_SASL_MECHANISM, value: {{ quote .sasl.mechanism }}}
- name: LINEWAY_KAFKA_SASL_USERNAME
  valueFrom:
    secretKeyRef: {name: {{ quote .sasl.secret }}, key: username}
- name: LINEWAY_KAFKA_SASL_PASSWORD
  valueFrom:
    secretKeyRef: {name: {{ quote .sasl.secret }}, key: password}
{{- if eq .sasl.mechanism "OAUTHBEARER" }}
{{- $secret := .sasl.secret }}
{{- range prepend .sasl.oauthKeys "tokenUrl" }}
- name: LINEWAY_KAFKA_SASL_OAUTH_{{ snakecase . | upper }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ quote . }}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- with .extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
