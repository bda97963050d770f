#!/usr/bin/env bash
# Applies deploy/kubernetes to a real control plane, whose scheduler places the pods. No kubelet runs them.
# Needs Debian's jq, openssl and iproute2, and on PATH the programs of:
#   micromamba create -y -p DIR -c conda-forge kubernetes-server kubernetes-client etcd
# shellcheck source=tests/deploy/common.sh
. "$(dirname "$0")/common.sh"
isolate loopback
need etcd kube-apiserver kube-controller-manager kube-scheduler kubectl jq openssl "$build/bin/shoal"
export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache

start_control_plane() {
    local token
    token=$(openssl rand -hex 16)
    (umask 077 && echo "$token,admin,admin,system:masters" >tokens.csv && openssl genrsa -out accounts.key 2048)
    etcd --data-dir etcd >etcd.log 2>&1 &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
        --endpoint-reconciler-type none --cert-dir certificates --token-auth-file tokens.csv \
        --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://localhost \
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
        --disable-admission-plugins TaintNodesByCondition >apiserver.log 2>&1 &
    {
        kubectl config set-cluster test --server https://127.0.0.1:6443 \
            --certificate-authority "$work/certificates/apiserver.crt"
        kubectl config set-credentials test --token "$token"
        kubectl config set-context test --cluster test --user test --namespace shoal
        kubectl config use-context test
    } >/dev/null
    eventually "the API server of $(kube-apiserver --version) is ready" kubectl get --raw /readyz
    local options=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
    kube-controller-manager "${options[@]}" --controllers deployment,replicaset,serviceaccount >controllers.log 2>&1 &
    kube-scheduler "${options[@]}" >scheduler.log 2>&1 &
}

# add_node NAME [GPU RESOURCE]: a GPU node is tainted, as cloud providers do it.
add_node() {
    jq -n --arg name "$1" --arg gpu "${2-}" '[$gpu | select(. != "")] as $gpus | {
        apiVersion: "v1", kind: "Node", metadata: {name: $name, labels: {"kubernetes.io/hostname": $name}},
        spec: {taints: $gpus | map({key: ., effect: "NoSchedule"})},
        status: {capacity: ({cpu: "16", memory: "64Gi", pods: "10"} + ($gpus | map({(.): "1"}) | add))}
    }' | kubectl create -f - >/dev/null
}

apply() { kubectl apply --validate=strict --warnings-as-errors "$@"; }
pods() { kubectl get pods -o json | jq -r ".items | $1"; }
placed() {
    local found
    found=$(pods 'map(.metadata.labels["app.kubernetes.io/name"] + "@" + .spec.nodeName) | sort | join(" ")')
    echo "$found"
    [[ $found =~ $1 ]]
}
words_of() { pods "map(.spec.containers[] | select(.name == \"$1\") | .args[], .env[]?.value // empty)[]"; }

# refused WHAT SED-SCRIPT MESSAGE
refused() {
    kubectl kustomize "$root/deploy/kubernetes" | sed "$2" >broken.yaml
    ! apply --dry-run=server -f broken.yaml >broken.log 2>&1 || fail "$1 was accepted"
    grep -q "$3" broken.log || fail "$1 was refused for another reason"
    echo "ok: $1 is refused"
}

start_control_plane
add_node cpu1
add_node cpu2
add_node nvidia nvidia.com/gpu
add_node amd amd.com/gpu

apply -k "$root/deploy/kubernetes"
eventually "the pods are admitted as restricted, and each is on a node of its kind" placed \
    '^shoal-agent-amd@amd shoal-agent-nvidia@nvidia shoal-builder@cpu. shoal-coordinator@cpu1 shoal-coordinator@cpu2$'
expect "the service selects both coordinators" 2 "$(kubectl get pods --no-headers --selector \
    "$(kubectl get service shoal-coordinator -o json | jq -r '.spec.selector | to_entries[] | .key + "=" + .value')" |
    wc -l)"
knows_flags shoal serve < <(words_of coordinator)
knows_flags shoal-agent < <(words_of agent)

refused "a misspelt field" 's/readinessProbe:/readyProbe:/' 'unknown field.*readyProbe'
refused "half a GPU" 's|\(amd.com/gpu:\) .*|\1 500m|' 'must be an integer'
refused "a pod that may gain privileges" 's/\(allowPrivilegeEscalation:\) false/\1 true/' 'violate PodSecurity'
