# shellcheck shell=bash disable=SC2034
# The Debian packages that Shoal needs, and how the missing ones get installed. Sourced by run and .ci/run.

SHOAL_PACKAGES=(gcc libc6-dev cmake ninja-build pkgconf libglib2.0-dev libcjson-dev libnng-dev libpq-dev libarchive-dev
    libssl-dev libsqlite3-dev libbz2-dev libmicrohttpd-dev libjs-chart.js postgresql)
SHOAL_TEST_PACKAGES=(check g++ clang-15 python3-pytest python3-pytest-xdist prometheus chromium chromium-driver
    python3-selenium fonts-dejavu-core)

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        [[ -d ${build-} ]] || echo "run: this system has no apt, so install its versions of: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i\ * ]] || missing+=("$package")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    echo "run: installing ${missing[*]}" >&2
    [[ $EUID -eq 0 ]] || as_root=(sudo)
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # Standard input may be a problem list, so apt must not read it. One broken source need not stop the install.
    "${apt[@]}" update </dev/null >&2 || true
    if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2; then
        echo "run: cannot install them; as root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    # The tests run a Prometheus of their own. Debian starts another, which listens on every address.
    if [[ " ${missing[*]} " == *" prometheus "* && -d /run/systemd/system ]]; then
        "${as_root[@]}" systemctl disable --now prometheus >&2
    fi
}
