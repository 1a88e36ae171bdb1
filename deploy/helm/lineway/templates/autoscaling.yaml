{{- if and .Values.kafka.enabled .Values.autoscaling.enabled }}
{{- $name := include "lineway.name" . }}
{{- $kafka := .Values.kafka }}
{{- $authenticates := or $kafka.sasl.secret $kafka.tls.caSecret $kafka.tls.clientSecret }}
{{- range $component, $topic := dict "resolver" "events" "writer" "resolved" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "lineway.metadata" (dict "root" $ "component" $component) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $name }}-{{ $component }}}
  # Never none: resolvers also apply settings changes, and writers store dead letters.
  minReplicaCount: {{ max 1 (get $.Values $component).replicas }}
  maxReplicaCount: {{ max $kafka.partitions (get $.Values $component).replicas }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ include "lineway.brokersForKeda" $ | quote }}
        consumerGroup: {{ printf "%s.%s" $kafka.prefix $component | quote }}
        topic: {{ printf "%s.%s" $kafka.prefix $topic | quote }}
        lagThreshold: {{ get $.Values.autoscaling (ternary "writerLagThreshold" "lagThreshold" (eq $component "writer")) | int | quote }}
        offsetResetPolicy: earliest
        tls: {{ ternary "enable" "disable" $kafka.tls.enabled }}
        {{- if $kafka.sasl.secret }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer") $kafka.sasl.mechanism | required "kafka.sasl.mechanism must be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER" }}
        {{- end }}
      {{- if $authenticates }}
      authenticationRef: {name: {{ $name }}-kafka}
      {{- end }}
{{- end }}
{{- if $authenticates }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "lineway.metadata" (dict "root" $ "component" "kafka") | nindent 2 }}
spec:
  secretTargetRef:
    {{- with $kafka.sasl.secret }}
    - {parameter: username, name: {{ quote . }}, key: username}
    - {parameter: password, name: {{ quote . }}, key: password}
    {{- if eq $kafka.sasl.mechanism "OAUTHBEARER" }}
    {{- range prepend $kafka.sasl.oauthKeys "tokenUrl" }}
    - parameter: {{ get (dict "tokenUrl" "oauthTokenEndpointUri" "scope" "scopes" "extensions" "oauthExtensions") . | required "kafka.sasl.oauthKeys may list only scope and extensions" }}
      name: {{ quote $kafka.sasl.secret }}
      key: {{ quote . }}
    {{- end }}
    {{- end }}
    {{- end }}
    {{- with $kafka.tls.caSecret }}
    - {parameter: ca, name: {{ quote . }}, key: ca.crt}
    {{- end }}
    {{- with $kafka.tls.clientSecret }}
    - {parameter: cert, name: {{ quote . }}, key: tls.crt}
    - {parameter: key, name: {{ quote . }}, key: tls.key}
    {{- end }}
{{- end }}
{{- end }}
