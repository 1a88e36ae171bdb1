{{- range $component := list "gateway" "api" }}
{{- $this := dict "root" $ "component" $component }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "lineway.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "lineway.selector" $this | nindent 4 }}
  ports:
    - {name: http, port: 8585, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "lineway.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "lineway.selector" $this | nindent 6 }}
{{- end }}
