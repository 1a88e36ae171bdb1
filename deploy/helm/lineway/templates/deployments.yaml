{{- $workers := ternary (list "resolver" "writer") (list) .Values.kafka.enabled }}
{{- $servers := list "gateway" "api" }}
{{- range $component := concat $servers $workers (ternary (list) (list "publish") (empty .Values.openmetadata.url)) }}
{{- $this := dict "root" $ "component" $component }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lineway.metadata" $this | nindent 2 }}
spec:
  {{- if not (and (has $component $workers) $.Values.autoscaling.enabled) }}
  replicas: {{ (get $.Values $component).replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "lineway.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lineway.selector" $this | nindent 8 }}
      annotations:
        {{- merge (dict) $.Values.podAnnotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8585") | toYaml | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 50
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "lineway.selector" $this | nindent 14 }}
      {{- include "lineway.pod" $this | nindent 6 }}
          ports:
            - {name: http, containerPort: 8585}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if has $component $servers }}
          # Keeps answering until the Service has stopped sending requests: Spark does not retry a refused connection.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
{{- end }}
