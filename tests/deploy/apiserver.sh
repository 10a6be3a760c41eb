#!/bin/bash
# Installs and upgrades the chart on a kube-apiserver of its own, on loopback. There are no nodes,
# so no pod runs.
set -euo pipefail
# shellcheck source=tools/lib/common.sh
source "$(dirname "$0")/../../tools/lib/common.sh"

START_TIMEOUT_SECS=120
chart=$ROOT/deploy/helm/mailseek
dir=$(mktemp -d)
pids=()
export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/cache HELM_CACHE_HOME=$dir/cache

clean_up() {
    kill -KILL "${pids[@]}" 2>/dev/null || true
    wait 2>/dev/null
    rm -rf "$dir"
}

start_servers() {
    local etcd peer port token
    etcd=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
    token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >"$dir/tokens"
    quietly openssl genrsa -out "$dir/accounts.key"
    etcd --data-dir "$dir/etcd" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
        --listen-peer-urls "$peer" &>"$dir/log" &
    pids+=($!)
    kube-apiserver --etcd-servers "$etcd" --cert-dir "$dir" --token-auth-file "$dir/tokens" \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
        --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 \
        --authorization-mode RBAC --service-account-issuer https://localhost \
        --service-account-{,signing-}key-file="$dir/accounts.key" &>>"$dir/log" &
    pids+=($!)

    quietly kubectl config set-cluster test --server "https://127.0.0.1:$port" \
        --certificate-authority "$dir/apiserver.crt"
    quietly kubectl config set-credentials admin --token "$token"
    quietly kubectl config set-context test --cluster test --user admin --namespace mail
    quietly kubectl config use-context test
    local deadline=$((SECONDS + START_TIMEOUT_SECS))
    until kubectl get --raw /readyz &>/dev/null; do
        ((SECONDS < deadline)) || die "kube-apiserver did not start: $(tail "$dir/log")"
        sleep 1
    done
}

# A stand-in for one of the Prometheus operator's kinds, which takes any content.
define_kind() {
    quietly kubectl create -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ${1,,}s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: $1, plural: ${1,,}s}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
END
    quietly kubectl wait --for condition=established "crd/${1,,}s.monitoring.coreos.com"
}

# check_release NAME HELM_OPTION...
check_release() {
    local name=$1
    shift
    helm template "$name" "$chart" --namespace mail "$@" |
        kubectl create --dry-run=server --validate=strict --warnings-as-errors -f -
    quietly helm install "$name" "$chart" "$@"
    quietly helm upgrade "$name" "$chart" "$@" --set replicaCount=4
    # The server judges much of a pod's template only in a pod.
    kubectl get statefulset "$name" -o json | jq '.spec.template
        | .apiVersion = "v1" | .kind = "Pod" | .metadata.name = "pod"
        | .spec.volumes += [{name: "state", persistentVolumeClaim: {claimName: "state"}}]' |
        kubectl create --dry-run=server --warnings-as-errors -f -
}

trap clean_up EXIT
start_servers
quietly kubectl create namespace mail
quietly kubectl create serviceaccount default
quietly kubectl label namespace mail pod-security.kubernetes.io/{enforce,warn}=restricted
check_release mailseek
define_kind ServiceMonitor
define_kind PrometheusRule
check_release mailseek-full --values "$ROOT/tests/deploy/everything.yaml"
say "$(kube-apiserver --version) accepts the chart"
