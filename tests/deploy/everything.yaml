# Values that turn on every part of the chart.
replicaCount: 3
image:
  pullSecrets: [{name: registry}]
config:
  fts:
    fts_mail_location: maildir:/var/vmail/%d/%n/Maildir
    fts_allow_networks: [10.1.0.0/16]
    fts_decoder_driver: builtin
    fts_commit_limit: 2000000 # large enough for Helm to turn it into 2e+06, if it is careless
secret: {name: shared, key: fts}
tls: {secretName: certificate}
mail: {existingClaim: vmail}
uid: 1000000
persistence: {storageClass: local, size: 1.5Ti}
networkPolicy:
  egress:
    - ports: [{port: 9998}]
monitoring:
  serviceMonitor: true
  alerts: true
  dashboard: true
  labels: {release: prometheus}
extraVolumes: [{name: userdb, secret: {secretName: userdb}}]
extraVolumeMounts: [{name: userdb, mountPath: /etc/mailseek/userdb}]
podAnnotations: {example.org/team: mail}
nodeSelector: {example.org/disk: ssd}
tolerations: [{key: mail, operator: Exists}]
