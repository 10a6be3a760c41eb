# For `promtool test rules`. In each test, the instance `ill` must fire and `well` must not.
rule_files: [../../deploy/helm/mailseek/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="mailseek-peers", instance="ill"}', values: 1 0x10}
      - {series: 'up{job="mailseek-peers", instance="well"}', values: 1x3 0 0 1x5}
      - {series: 'up{job="dovecot", instance="well"}', values: 0x10}
    alert_rule_test:
      - alertname: MailseekDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: mailseek-peers, instance: ill, severity: critical}
            exp_annotations: {summary: ill does not answer.}

  - interval: 1m
    input_series:
      - {series: 'fts_index_lag_seconds{instance="ill"}', values: 0+60x20}
      - {series: 'fts_index_lag_seconds{instance="well"}', values: 0x9 0+60x10}
    alert_rule_test:
      - alertname: MailseekIndexLag
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: ill, severity: warning}
            exp_annotations: {summary: Mail on ill has waited 20m 0s to be indexed.}

  # A restart puts a counter back to 0.
  - interval: 1m
    input_series:
      - {series: 'fts_index_dropped_total{instance="ill"}', values: 0x5 1x60}
      - {series: 'fts_index_dropped_total{instance="well"}', values: 4x5 0x60}
    alert_rule_test:
      - alertname: MailseekWorkDropped
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: ill, severity: warning}
            exp_annotations: {summary: ill gave up index jobs.}
      - {alertname: MailseekWorkDropped, eval_time: 40m}

  - interval: 1m
    input_series:
      - {series: 'mailseek_worker_crashes_total{instance="ill", role="index"}', values: 0x30 2x10}
      - {series: 'mailseek_worker_crashes_total{instance="ill", role="search"}', values: 0x30 1x10}
      - {series: 'mailseek_worker_crashes_total{instance="well", role="index"}', values: 0x30 2x10}
    alert_rule_test:
      - alertname: MailseekWorkersCrashing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: ill, severity: warning}
            exp_annotations: {summary: Workers on ill keep dying.}

  - interval: 1m
    input_series:
      - {series: 'mailseek_disk_paused{instance="ill"}', values: 1x10}
      - {series: 'mailseek_disk_paused{instance="well"}', values: 0x7 1x2}
    alert_rule_test:
      - alertname: MailseekDiskLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: ill, severity: warning}
            exp_annotations: {summary: Bulk indexing on ill waits for free disk.}

  - interval: 1m
    input_series:
      - {series: 'fts_lookup_total{instance="ill"}', values: 0+100x20}
      - {series: 'fts_lookup_errors_total{instance="ill"}', values: 0+50x20}
      - {series: 'fts_lookup_total{instance="well"}', values: 0+100x20}
      - {series: 'fts_lookup_errors_total{instance="well"}', values: 0+5x20}
      - {series: 'fts_lookup_total{instance="idle"}', values: 0x20}
      - {series: 'fts_lookup_errors_total{instance="idle"}', values: 0x20}
    alert_rule_test:
      - alertname: MailseekSearchesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: ill, severity: critical}
            exp_annotations: {summary: 50% of the searches on ill fail.}

  - interval: 1m
    input_series:
      - {series: 'mailseek_accept_errors_total{instance="ill"}', values: 0+600x20}
      - {series: 'mailseek_accept_errors_total{instance="well"}', values: 0x17 30x2}
    alert_rule_test:
      - alertname: MailseekNotAccepting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: ill, severity: critical}
            exp_annotations: {summary: ill cannot accept connections.}
