image:
  # Build it from deploy/Dockerfile, and push it where the cluster can pull it.
  repository: mailseek
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each replica owns a share of the users, and has its own volume.
replicaCount: 1

# mailseek.yaml, as docs/configuration.md describes it. The chart adds the addresses, the state
# directory, the secret, TLS and the replicas.
config:
  fts:
    fts_engine: lmdb
    fts_log_format: json
    fts_index_workers: 1
    fts_search_workers: 2

# An existing Secret that holds what clients and replicas must know. The default name is that of
# the StatefulSet.
secret:
  name: ""
  key: secret

tls:
  # An existing Secret with tls.crt, tls.key and ca.crt. It turns TLS on. The certificate must
  # be good for both servers and clients.
  secretName: ""
  # The name in that certificate. The default is that of the Service.
  serverName: ""

mail:
  # An existing claim with the Maildirs, mounted read-only. Set config.fts.fts_mail_location too.
  existingClaim: ""
  mountPath: /var/vmail

# To read Maildirs, these must be their owner's.
uid: 5000
gid: 5000

# A local or block volume: indexes are refused on NFS, SMB and CephFS.
persistence:
  storageClass: ""
  size: 10Gi

# docs/operations.md has the sizes. The limit also bounds the page cache, which holds the indexes.
resources:
  requests:
    cpu: 500m
    memory: 1Gi
  limits:
    memory: 2Gi

networkPolicy:
  enabled: true
  # Who may connect, besides the replicas. Both are lists of NetworkPolicy peers.
  clients:
    - podSelector:
        matchLabels:
          mailseek-client: "true"
  monitoring:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
  # Given any egress rules, the pods reach only those, DNS and each other.
  egress: []

podDisruptionBudget:
  enabled: true

# The first two need the Prometheus operator, and the last Grafana's dashboard sidecar.
monitoring:
  serviceMonitor: false
  alerts: false
  dashboard: false
  # The labels by which your Prometheus selects them.
  labels: {}

# For other files that the configuration names, such as the userdb's certificates.
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
