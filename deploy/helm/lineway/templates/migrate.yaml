{{- $this := dict "root" $ "component" "migrate" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "lineway.metadata" $this | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- include "lineway.selector" $this | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: Never
      {{- include "lineway.pod" $this | nindent 6 }}
