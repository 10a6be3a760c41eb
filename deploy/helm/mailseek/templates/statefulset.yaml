apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "mailseek.name" . }}
  labels: {{- include "mailseek.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  serviceName: {{ include "mailseek.name" . }}-peers
  # No replica needs another in order to start.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "mailseek.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "mailseek.labels" . | nindent 8 }}
      annotations:
        # A change of the settings or of replicaCount restarts the pods, one at a time.
        checksum/config: {{ include "mailseek.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause container is then PID 1, and reaps the decoder of a worker that died.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ int .Values.uid }}
        runAsGroup: {{ int .Values.gid }}
        fsGroup: {{ int .Values.gid }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mailseek
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [-c, /etc/mailseek/config/mailseek.yaml]
          ports:
            - {name: fts, containerPort: 9106}
            - {name: telemetry, containerPort: 9107}
          readinessProbe:
            httpGet: {path: /readyz, port: telemetry}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: telemetry}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: state, mountPath: /var/lib/mailseek}
            - {name: run, mountPath: /run/mailseek}
            - {name: config, mountPath: /etc/mailseek/config, readOnly: true}
            - {name: secret, mountPath: /etc/mailseek/secret, readOnly: true}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /etc/mailseek/tls, readOnly: true}
            {{- end }}
            {{- if .Values.mail.existingClaim }}
            - {name: mail, mountPath: {{ quote .Values.mail.mountPath }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: run
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: config
          configMap: {name: {{ include "mailseek.name" . }}}
        - name: secret
          secret:
            secretName: {{ include "mailseek.secretName" . | quote }}
            defaultMode: 288 # 0440
            items: [{key: {{ quote .Values.secret.key }}, path: secret}]
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ quote . }}, defaultMode: 288}
        {{- end }}
        {{- with .Values.mail.existingClaim }}
        # Read-only here too, which keeps fsGroup from changing the mail's owner.
        - name: mail
          persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "mailseek.selector" . | nindent 14 }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.persistence.size }}}
