{{- if .Values.ingress.enabled }}
{{- $name := include "lineway.name" . }}
{{- $host := required "Set ingress.host" .Values.ingress.host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "lineway.metadata" (dict "root" $ "component" "ingress") | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ required "Set ingress.tlsSecret: tokens must not travel without TLS" .Values.ingress.tlsSecret | quote }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          # Exact, because the API serves other routes under /api/v1/lineage.
          {{- range list "openlineage/lineage" "openlineage/lineage/batch" "lineage" "lineage/batch" }}
          - path: /api/v1/{{ . }}
            pathType: Exact
            backend:
              service: {name: {{ $name }}-gateway, port: {name: http}}
          {{- end }}
          # Listed, so that /metrics and /readyz, which need no token, stay inside the cluster.
          {{- range splitList " " "/ /api /assets /openapi.json /healthz /lineage /impact /changes /pipelines /runs /health /explain /connect /tokens /people /restrictions /audit /browse /diagnosis /tags /watches /unused /settings /corrections /login" }}
          - path: {{ . }}
            pathType: {{ ternary "Exact" (ternary "ImplementationSpecific" "Prefix" (contains "." .)) (eq . "/") }}
            backend:
              service: {name: {{ $name }}-api, port: {name: http}}
          {{- end }}
{{- end }}
