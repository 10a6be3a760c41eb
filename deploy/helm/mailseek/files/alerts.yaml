# Prometheus rules. docs/operations.md says what to do about each alert.
groups:
  - name: mailseek
    rules:
      - alert: MailseekDown
        expr: up{job=~".*mailseek.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: MailseekIndexLag
        expr: fts_index_lag_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Mail on {{ $labels.instance }} has waited {{ $value | humanizeDuration }} to be indexed."
      - alert: MailseekWorkDropped
        expr: increase(fts_index_dropped_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gave up index jobs."
      # One bad message ends two workers before it is skipped, and that alone needs nobody.
      - alert: MailseekWorkersCrashing
        expr: sum without (role) (increase(mailseek_worker_crashes_total[30m])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "Workers on {{ $labels.instance }} keep dying."
      - alert: MailseekDiskLow
        expr: mailseek_disk_paused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Bulk indexing on {{ $labels.instance }} waits for free disk."
      - alert: MailseekNotAccepting
        expr: rate(mailseek_accept_errors_total[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot accept connections."
      - alert: MailseekSearchesFailing
        expr: rate(fts_lookup_errors_total[5m]) / rate(fts_lookup_total[5m]) > 0.1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the searches on {{ $labels.instance }} fail."
