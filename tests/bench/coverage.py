#!/usr/bin/env python3
"""Verifies every solver's default config on the real lists and on examples/features.txt.

Exits with 1 if a problem has no verified result, or a trial failed for another reason than being too slow."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from home import fresh_home

ROOT = Path(__file__).resolve().parents[2]
SHOAL = Path(os.environ.get("SHOAL_BUILD", ROOT / "build")) / "bin/shoal"
LISTS = ROOT.parent / "shared/data/commands"
SOUND = ("ok", "too_slow")


def ask(*arguments: object, text: str = "") -> Any:
    """A failed campaign still prints its JSON."""
    output = subprocess.run([SHOAL, *map(str, arguments), "--json"], input=text, text=True, stdout=subprocess.PIPE)
    return json.loads(output.stdout) if output.stdout else sys.exit(f"shoal {arguments[0]} failed")


def keys_of(*arguments: object) -> list[str]:
    return [problem["key"] for problem in ask("problems", *arguments, "--quiet")]


def choose_keys(options: argparse.Namespace) -> list[str]:
    lists = sorted(path for path in options.lists.glob("*.txt") if not path.name.startswith("LICENSE"))
    if not lists:
        sys.exit(f"{options.lists} has no lists: name their folder with --lists")
    if options.sample is None:
        keys = keys_of(*lists, "--skip-bad", "--verb", "conv")
    else:
        keys = keys_of(*lists, "--skip-bad", "--verb", "conv", "--batch", 1)
        keys = random.Random(options.seed).sample(keys, min(options.sample, len(keys)))
    examples = ["features.txt", "huge.txt"] if options.huge else ["features.txt"]
    return list(dict.fromkeys(keys + keys_of(*(ROOT / "examples" / name for name in examples))))


def failed_trials(status: Any, keys: list[str]) -> list[tuple[str, Any]]:
    """Where only defaults are tried, a solver whose trial failed has no result."""
    failures: list[tuple[str, Any]] = []
    found = Counter(result["key"] for result in status["results"])
    for key in sorted(keys, key=found.__getitem__):
        if len(failures) == status["failed_trials"] and found[key]:
            break
        (job,) = ask("show", status["name"], key)["jobs"]
        failures += [(key, trial) for trial in job["trials"] if trial["outcome"] not in SOUND]
        if not found[key]:
            print(f"{key} is {job['state']}: {job['message']}")
    return failures


def report(status: Any, keys: list[str], seconds: float) -> bool:
    failures = failed_trials(status, keys)
    for key, trial in failures:
        print(f"{key}: {trial['solver']} {trial['config']}: {trial['outcome']}: {trial['message']}")
    results = [result for result in status["results"] if result["verified"]]
    verified = Counter(result["solver"] for result in results)
    failed = Counter(trial["solver"] for _, trial in failures)
    print(f"{'solver':<28}{'problems':>10}{'verified':>10}{'failed':>8}")
    for solver in sorted(verified | failed):
        print(f"{solver:<28}{verified[solver] + failed[solver]:>10}{verified[solver]:>10}{failed[solver]:>8}")
    covered = len({result["key"] for result in results})
    print(f"{status['targets'][0]['target']}: {covered} of {len(keys)} problems have a verified result, and "
          f"{len(failures)} of {status['trials']} trials failed, in {seconds:.0f} s")
    return covered == len(keys) and not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", required=True, help="cpu, hip:N or cuda:N")
    parser.add_argument("--lists", type=Path, default=LISTS, help="the folder of the real lists")
    parser.add_argument("--sample", type=int, metavar="N", help="only so many of their problems, at batch 1")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--huge", action="store_true", help="add examples/huge.txt, which needs 64 GiB on the device")
    options = parser.parse_args()
    keys = choose_keys(options)
    with fresh_home() as home:
        os.environ.update(SHOAL_HOME=str(home), SHOAL_DB="")
        # It keeps the private server up between the commands, and no agent joins it.
        with subprocess.Popen([SHOAL, "serve", "--listen", "tcp://127.0.0.1:0", "--quiet"],
                              stdout=subprocess.DEVNULL) as keeper:
            try:
                began = time.monotonic()
                status = ask("tune", "-", "--device", options.device, "--search", "none", "--out", home, "--quiet",
                             text="\n".join(keys))
                return 0 if report(status, keys, time.monotonic() - began) else 1
            finally:
                keeper.terminate()


if __name__ == "__main__":
    sys.exit(main())
