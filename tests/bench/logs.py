#!/usr/bin/env python3
"""The CPU time and peak memory of `shoal problems` on logs of growing length. Fails unless both grow linearly."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from testbed import BUILD

LINE = ("[default{rank}]:MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n {batch} -c {channels} "
        "-H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1\n")
MOST_GROWTH = 1.5  # of the cost of a line, from the shortest log to the longest


def write_log(path: Path, lines: int, distinct: int) -> None:
    with path.open("w") as log:
        for number in range(lines):
            channels, batch = divmod(number % distinct, 1000)
            log.write(LINE.format(rank=number % 8, batch=batch + 1, channels=channels + 1))


def measure(path: Path, distinct: int) -> tuple[float, float]:
    """CPU seconds and peak MB. A child's peak begins as its parent's size, so this program holds no log."""
    with subprocess.Popen([BUILD / "bin/shoal", "problems", "--quiet", path], stdout=subprocess.PIPE) as shoal:
        assert shoal.stdout
        found = sum(1 for _ in shoal.stdout)
        _, status, usage = os.wait4(shoal.pid, 0)
    if status != 0 or found != distinct:
        sys.exit(f"shoal found {found} of {distinct} problems, and ended with the status {status}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=2_000_000, help="of the longest log")
    longest = parser.parse_args().lines
    linear = True
    print("| Log | Lines | Problems | CPU s | us a line | Peak MB |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.log"
        for kind, most_distinct in ("repeated", 200), ("distinct", longest):
            costs = []
            for lines in longest // 8, longest // 4, longest // 2, longest:
                distinct = min(lines, most_distinct)
                write_log(path, lines, distinct)
                seconds, megabytes = measure(path, distinct)
                costs.append((seconds / lines, megabytes / distinct))
                print(f"| {kind} | {lines:,} | {distinct:,} | {seconds:.2f} | {seconds / lines * 1e6:.1f} | "
                      f"{megabytes:.0f} |", flush=True)
            linear &= all(last <= MOST_GROWTH * first for first, last in zip(costs[0], costs[-1]))
    if not linear:
        sys.exit(f"the time of a line, or the memory of a problem, grew more than {MOST_GROWTH} times")


if __name__ == "__main__":
    main()
