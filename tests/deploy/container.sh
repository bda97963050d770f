#!/usr/bin/env bash
# container.sh [SOURCES]: builds deploy/Containerfile from that folder (default: this repository), and runs a campaign
# in the image. Needs Debian's buildah, debootstrap, postgresql and jq, and a Debian mirror, but no image registry.
# shellcheck source=tests/deploy/common.sh
. "$(dirname "$0")/common.sh"
sources=$(realpath "${1:-$root}")
isolate network "$sources"
need buildah debootstrap jq
export BUILDAH_ISOLATION=chroot
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)

# buildah keeps a cache there, whatever its --root.
mount --mkdir -t tmpfs tmpfs /var/lib/containers
debootstrap --variant=minbase bookworm base >debootstrap.log 2>&1
base=$("${buildah[@]}" from scratch)
{
    "${buildah[@]}" add "$base" base /
    "${buildah[@]}" commit --rm "$base" base
    "${buildah[@]}" build --pull-never --build-arg BASE=localhost/base -f "$root/deploy/Containerfile" -t shoal \
        "$sources"
} >build.log 2>&1
echo "ok: $(buildah --version) builds the image"

postgres=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
install -d -o nobody database
{
    runuser -u nobody -- "$postgres/initdb" -D database/data -U shoal -A trust --no-sync --no-locale
    runuser -u nobody -- "$postgres/pg_ctl" start -D database/data -o "-h '' -k $work/database"
} >postgres.log 2>&1

container=$("${buildah[@]}" from --pull-never localhost/shoal)
inside=("${buildah[@]}" run --volume "$work/database:/run/postgresql" "$container" -- tini -s --)
expect "it runs as an ordinary user" 10001 "$("${inside[@]}" id -u)"
"${inside[@]}" shoal tune - --db postgresql:///postgres --device cpu --budget 2 --json >tune.json 2>tune.log \
    <<<4-10-10-3x3-4-8-8-2-0x0-1x1-1x1-0-NCHW-FP32-F
expect "it compiles, verifies and times a kernel" true "$(jq '.jobs.done == 1 and .results[0].verified' tune.json)"
