#!/bin/bash
# Checks the alert rules and the dashboard.
set -euo pipefail
# shellcheck source=tools/lib/common.sh
source "$(dirname "$0")/../../tools/lib/common.sh"
cd "$ROOT"

files=deploy/helm/mailseek/files

quietly promtool test rules tests/deploy/alerts_test.yaml
sed -n 's/.*- alert: //p' $files/alerts.yaml | while read -r alert; do
    grep -q "alertname: $alert$" tests/deploy/alerts_test.yaml || die "$alert has no test"
    grep -q "\`$alert\`" docs/operations.md || die "docs/operations.md does not explain $alert"
done

grep -ohE '\b(fts|mailseek)_[a-z_]+' $files/* | sort -u | while read -r metric; do
    grep -qF "\"${metric%_bucket}\"" src/base/metrics_table.c || die "there is no metric $metric"
done

# As recording rules, the panels' queries are parsed by Prometheus.
jq '{groups: [{name: "dashboard", rules: [.panels[].targets[].expr
    | {record: "panel", expr: sub("\\$__rate_interval"; "5m"; "g")}]}]}' $files/dashboard.json |
    quietly promtool check rules --lint=none /dev/stdin
