{{/* Short enough for the suffixes that Kubernetes adds to a StatefulSet's name. */}}
{{- define "mailseek.name" -}}
{{- $name := contains "mailseek" .Release.Name | ternary .Release.Name (print "mailseek-" .Release.Name) -}}
{{- $name | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "mailseek.secretName" -}}
{{- .Values.secret.name | default (include "mailseek.name" .) -}}
{{- end }}

{{- define "mailseek.selector" -}}
app.kubernetes.io/name: mailseek
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mailseek.labels" -}}
{{ include "mailseek.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The keys under fts: that must agree with the manifests. */}}
{{- define "mailseek.ownKeys" -}}
{{- $name := include "mailseek.name" . -}}
fts_listen: [":9106", "unix:/run/mailseek/mailseek.sock"]
fts_state_dir: /var/lib/mailseek
fts_secret_file: /etc/mailseek/secret/secret
{{- if .Values.tls.secretName }}
fts_tls_cert: /etc/mailseek/tls/tls.crt
fts_tls_key: /etc/mailseek/tls/tls.key
fts_tls_ca: /etc/mailseek/tls/ca.crt
fts_tls_server_name: {{ .Values.tls.serverName | default $name | quote }}
{{- end }}
fts_replicas:
{{- range until (int .Values.replicaCount) }}
  - {{ $name }}-{{ . }}.{{ $name }}-peers.{{ $.Release.Namespace }}.svc:9106
{{- end }}
{{- end }}

{{- define "mailseek.config" -}}
{{- $own := include "mailseek.ownKeys" . | fromYaml -}}
{{- range $key, $_ := $own -}}
{{- if hasKey $.Values.config.fts $key -}}
{{- fail (printf "config.fts.%s is set by the chart; remove it" $key) -}}
{{- end -}}
{{- end -}}
{{- merge (dict "fts" $own "telemetry" (dict "listen" ":9107")) (deepCopy .Values.config) | toYaml -}}
{{- end }}
