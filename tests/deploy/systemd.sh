#!/usr/bin/env bash
# Verifies the units of deploy/systemd. Needs Debian's systemd (not running) and iproute2.
# shellcheck source=tests/deploy/common.sh
. "$(dirname "$0")/common.sh"
isolate loopback
need systemd-analyze "$build/bin/shoal" "$build/bin/shoal-agent"
units=$root/deploy/systemd

# The output counts, because a misspelt setting is only a warning.
complaints() { systemd-analyze verify "$@" 2>&1 || echo "exit status $?"; }
start_line() { sed -n '/^ExecStart=/,/[^\\]$/p' "$units/$1.service"; }

systemd-analyze --version | sed -n 1p
knows_flags shoal serve < <(start_line shoal-coordinator)
knows_flags shoal-agent < <(start_line shoal-agent)

mount --bind "$build/bin" /usr/local/bin
expect "the units verify" "" "$(complaints "$units"/*.service)"

sed 's/^KillMode=/KillMood=/' "$units/shoal-agent.service" >broken.service
expect "a misspelt setting is noticed" 1 "$(complaints ./broken.service | grep -c KillMood)"
