#!/bin/bash
# Checks the Helm chart, with the mailseekd that is given.
set -euo pipefail
# shellcheck source=tools/lib/common.sh
source "$(dirname "$0")/../../tools/lib/common.sh"

daemon=$1
chart=$ROOT/deploy/helm/mailseek
etc=$(mktemp -d)
trap 'rm -rf "$etc"' EXIT

# What the Secrets' volumes would hold.
make_secrets() {
    mkdir "$etc"/{secret,tls}
    openssl rand -hex 32 >"$etc/secret/secret"
    quietly openssl req -x509 -newkey ed25519 -nodes -subj /CN=mailseek \
        -keyout "$etc/tls/tls.key" -out "$etc/tls/tls.crt"
    cp "$etc/tls/tls.crt" "$etc/tls/ca.crt"
    chmod 0440 "$etc"/{secret,tls}/*
}

# assert_accepted HELM_OPTION...
assert_accepted() {
    quietly helm lint --strict "$chart" "$@"
    helm template mailseek "$chart" --show-only templates/configmap.yaml "$@" |
        sed -n -e "s|/etc/mailseek|$etc|" -e '/mailseek.yaml: |/,$s/^    //p' >"$etc/mailseek.yaml"
    # A file that the daemon cannot use is only a warning.
    local verdict
    verdict=$("$daemon" -c "$etc/mailseek.yaml" --check-config 2>&1) || true
    [[ $verdict == "$etc/mailseek.yaml: OK" ]] || die "$verdict"
}

# assert_refused SETTING: the error names the setting's last part.
assert_refused() {
    local error key=${1%=*}
    ! error=$(helm template mailseek "$chart" --set "$1" 2>&1) || die "the chart accepts $1"
    [[ $error == *"${key##*.}"* ]] || die "the error for $1 is: $error"
}

export MAILSEEK_REPLICA=mailseek-0 # in place of the pod's host name
make_secrets
assert_accepted
assert_accepted --values "$ROOT/tests/deploy/everything.yaml"
for setting in replicaCount=0 uid=0 replicas=3 tls.secret=a config.fts.fts_listen=:1; do
    assert_refused "$setting"
done
[[ $(helm show chart "$chart") == *"appVersion: $("$daemon" --version | cut -d ' ' -f 2)"* ]] ||
    die "the chart's appVersion is not the daemon's version"
