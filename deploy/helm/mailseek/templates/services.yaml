# For clients that know one address: any replica passes a request on to its user's owner.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "mailseek.name" . }}
  labels: {{- include "mailseek.labels" . | nindent 4 }}
spec:
  selector: {{- include "mailseek.selector" . | nindent 4 }}
  ports:
    - {name: fts, port: 9106, targetPort: fts}
---
# A name for each replica, which resolves also while it starts or stops.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "mailseek.name" . }}-peers
  labels: {{- include "mailseek.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "mailseek.selector" . | nindent 4 }}
  ports:
    - {name: fts, port: 9106, targetPort: fts}
    - {name: telemetry, port: 9107, targetPort: telemetry}
