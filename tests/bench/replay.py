#!/usr/bin/env python3
"""How good a config a search finds in the recorded spaces, and what the search itself costs.

Quality is a space's best time over the time of the config chosen, both looked up in the file. The mean and the 5th
percentile are over all problems and seeds."""

import argparse
import csv
import gzip
import json
import os
import resource
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_MS_PER_TRIAL = 2

Config = frozenset[tuple[str, str]]
Times = dict[Config, float]  # of the configs that did not fail


@dataclass(frozen=True)
class Row:
    name: str
    pattern: str
    targets: dict[int, tuple[float, float | None]]  # for each budget, of the mean and of the 5th percentile


ROWS = [Row("h100", "h100-igemm-fp16.csv.gz", {12: (0.95, None), 24: (0.98, None), 48: (0.993, 0.96)}),
        Row("kernel-tuner", "kernel-tuner/*.json.gz", {50: (0.90, None), 100: (0.98, None), 200: (0.995, None)})]


@dataclass
class Outcome:
    qualities: list[float]
    trials: int
    cpu_s: float


def read_spaces(path: Path) -> list[Times]:
    """In the order of the file's problems."""
    with gzip.open(path, "rt") as file:
        if path.name.endswith(".json.gz"):
            cache = json.load(file)
            return [{frozenset((name, str(entry[name])) for name in cache["tune_params_keys"]): entry["time"]
                     for entry in cache["cache"].values() if not isinstance(entry["time"], str)}]
        spaces: dict[str, Times] = {}
        for row in csv.DictReader(file):
            times, time = spaces.setdefault(row.pop("key"), {}), row.pop("time_ms")
            if time[:1].isdigit():
                times[frozenset(row.items())] = float(time)
        return list(spaces.values())


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay(arguments: argparse.Namespace, files: dict[Path, list[Times]], search: str, budget: int,
           seeds: int) -> Outcome:
    def run(path: Path, seed: int) -> bytes:
        return subprocess.check_output([arguments.programs / "shoal-agent", "replay", path, f"--search={search}",
                                        f"--budget={budget}", f"--seed={seed}", f"--compilers={arguments.compilers}"])

    began = children_cpu_s()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        runs = [(spaces, pool.submit(run, path, seed)) for path, spaces in files.items() for seed in range(seeds)]
    outcome = Outcome([], 0, children_cpu_s() - began)
    for spaces, output in runs:
        for times, line in zip(spaces, map(json.loads, output.result().splitlines()), strict=True):
            assert line["trials"] <= budget, line
            config = frozenset((name, str(value)) for name, value in (line["config"] or {}).items())
            outcome.qualities.append(min(times.values()) / times[config] if config else 0)
            outcome.trials += line["trials"]
    return outcome


def beside(value: float, target: float | None) -> str:
    return f"{value:.4f} " + (f"({'>=' if value >= target else 'MISSES'} {target})" if target else "")


def measure(arguments: argparse.Namespace, row: Row) -> None:
    files = {path: read_spaces(path) for path in sorted(arguments.spaces.glob(row.pattern))}
    if not files:
        raise SystemExit(f"{arguments.spaces / row.pattern} is absent")
    reading_seeds = min(arguments.seeds, 3)
    reading_s = replay(arguments, files, "random", 1, reading_seeds).cpu_s / reading_seeds
    for budget, (mean_target, percentile_target) in row.targets.items():
        outcome = replay(arguments, files, arguments.search, budget, arguments.seeds)
        mean = beside(statistics.mean(outcome.qualities), mean_target)
        percentile = beside(statistics.quantiles(outcome.qualities, n=20, method="inclusive")[0], percentile_target)
        ms = (outcome.cpu_s - reading_s * arguments.seeds) * 1000 / outcome.trials
        print(f"{row.name:14}{budget:6}  {mean:24}{percentile:24}"
              f"{ms:.2f} ({'<=' if ms <= MOST_MS_PER_TRIAL else 'MISSES'} {MOST_MS_PER_TRIAL})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", default="smart")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many runs at once")
    parser.add_argument("--compilers", type=int, default=1)
    parser.add_argument("--only", choices=[row.name for row in ROWS])
    parser.add_argument("--spaces", type=Path, default=ROOT.parent / "shared/data/spaces")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    options = parser.parse_args()
    print(f"{'space':14}trials  {'mean quality':24}{'5th percentile':24}CPU ms per trial")
    for chosen in ROWS:
        if options.only in (None, chosen.name):
            measure(options, chosen)
