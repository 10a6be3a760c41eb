{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "mailseek.name" . }}
  labels: {{- include "mailseek.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "mailseek.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 9106}]
      from:
        - podSelector:
            matchLabels: {{- include "mailseek.selector" . | nindent 14 }}
        {{- with .Values.networkPolicy.clients }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- /* With an empty `from`, the rule would admit everyone. */}}
    {{- with .Values.networkPolicy.monitoring }}
    - ports: [{port: 9107}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 9106}]
      to:
        - podSelector:
            matchLabels: {{- include "mailseek.selector" $ | nindent 14 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
