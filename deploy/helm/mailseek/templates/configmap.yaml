apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "mailseek.name" . }}
  labels: {{- include "mailseek.labels" . | nindent 4 }}
data:
  mailseek.yaml: |
    {{- include "mailseek.config" . | nindent 4 }}
