# shellcheck shell=bash disable=SC2034
# What the checks of deploy/ share. Each runs as root, and finds the programs in SHOAL_BUILD (default: build/).
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${SHOAL_BUILD:-$root/build}")

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || fail "$program is missing; see the head of $0"
    done
}

# isolate loopback|network ARGS: runs the script again in namespaces of its own, in the temporary folder $work. No
# process or mount outlives it. With `loopback` it has no other network, so fixed ports are free and private.
isolate() {
    local status=0 namespaces=(--pid --mount-proc --ipc --uts)
    if [[ $$ -ne 1 ]]; then
        [[ $EUID -eq 0 ]] || fail "run this as root"
        [[ $1 == network ]] || namespaces+=(--net)
        work=$(mktemp -d)
        trap 'rm -rf "$work"' EXIT
        chmod 755 "$work" # PostgreSQL runs as another user
        TMPDIR=$work setpriv --pdeathsig KILL unshare "${namespaces[@]}" --kill-child bash "$0" "${@:2}" ||
            status=$?
        [[ $status -eq 0 ]] || find "$work" -maxdepth 1 -name '*.log' -exec tail -v -n 20 {} + >&2
        exit "$status"
    fi
    # The first process of a namespace ignores a signal that it does not trap.
    trap 'exit 1' INT TERM
    work=$TMPDIR
    cd "$work"
    unset SHOAL_DB
    export SHOAL_PROBE_TOLERANCE=off SHOAL_HOME=$work/home PATH=$build/bin:$PATH:/usr/sbin
    if [[ $1 == loopback ]]; then
        hostname localhost
        ip link set lo up
        # getaddrinfo's AI_ADDRCONFIG, which Slurm uses, does not count 127.0.0.1.
        ip address add 127.0.0.2/8 dev lo
    fi
}

# eventually WHAT COMMAND...
eventually() {
    local deadline=$((SECONDS + 180))
    until "${@:2}" >last-try.log 2>&1; do
        ((SECONDS < deadline)) || fail "it never came about that $1"
        sleep 0.3
    done
    echo "ok: $1"
}

# expect WHAT WANTED FOUND
expect() {
    [[ $3 == "$2" ]] || fail "$1: wanted \"$2\", found \"$3\""
    echo "ok: $1"
}

# knows_flags COMMAND...: the command's help lists each flag that is on standard input.
knows_flags() {
    local flag flags help
    help=$("$@" --help)
    flags=$(grep -oE -- '--[a-z-]+') || fail "found no flags for $*"
    for flag in $flags; do
        grep -qE -- "$flag([ =]|$)" <<<"$help" || fail "$* has no $flag"
    done
    echo "ok: $* knows its flags"
}
