#!/usr/bin/env python3
"""Tunes a list on an NVIDIA GPU from an empty database and cache, times cuDNN on it, and compares the sums of times."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DIRECTIONS = {"F": "forward", "B": "backward data", "W": "backward weights"}
FLAGS = dict(n="n", c="c", H="h", W="w", k="k", y="y", x="x", p="pad_h", q="pad_w", u="stride_h", v="stride_w",
             l="dil_h", j="dil_w", g="groups")


def cudnn_times(arguments: argparse.Namespace, folder: Path) -> dict[str, float]:
    """By key. Shoal itself turns each row into its key."""
    table = folder / "cudnn.csv"
    subprocess.run([sys.executable, arguments.baseline, arguments.list, arguments.layout, table], check=True)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    commands = "".join(
        f"{row['verb']} -F {1 << 'FBW'.index(row['direction'])} "
        + " ".join(f"-{flag} {row[column]}" for flag, column in FLAGS.items()) + "\n"
        for row in rows
    )
    keys = subprocess.run([arguments.shoal, "problems", "-", "--layout", arguments.layout, "--quiet"],
                          input=commands, text=True, stdout=subprocess.PIPE, check=True).stdout.split()
    return {key: float(row["ms"]) for key, row in zip(keys, rows, strict=True)}


def tune(arguments: argparse.Namespace, options: list[str], folder: Path) -> dict[str, Any]:
    began = time.monotonic()
    command = [arguments.shoal, "tune", arguments.list, "--layout", arguments.layout, "--device", "cuda:0",
               "--out", folder, "--json", "--quiet", *options]
    environment = {**os.environ, "SHOAL_HOME": str(folder), "SHOAL_DB": ""}
    campaign: dict[str, Any] = json.loads(subprocess.check_output(command, env=environment))
    print(f"shoal tune: {campaign['jobs']}, {campaign['trials']} trials of which {campaign['failed_trials']} failed, "
          f"{time.monotonic() - began:.0f} s")
    return campaign


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to shoal tune.")
    parser.add_argument("list")
    parser.add_argument("layout", choices=["NCHW", "NHWC"])
    parser.add_argument("--shoal", default=str(ROOT / "build/bin/shoal"))
    parser.add_argument("--baseline", default=str(ROOT.parent / "shared/tools/cudnn_baseline.py"))
    parser.add_argument("--each", action="store_true", help="print every problem too")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        best = {r["key"]: r for r in tune(arguments, options, Path(folder))["results"] if r["best"] and r["verified"]}
        cudnn = cudnn_times(arguments, Path(folder))
    if best.keys() != cudnn.keys():
        sys.exit(f"no verified result, or no cuDNN time, for: {sorted(best.keys() ^ cudnn.keys())}")

    for key, result in best.items() if arguments.each else ():
        print(f"{key} cuDNN {cudnn[key]:.4f} default {result['default_ms']:.4f} tuned {result['time_ms']:.4f} "
              f"{result['config']}")
    print("| Direction | Problems | cuDNN ms | Default ms | Tuned ms | Default against cuDNN | Tuned against cuDNN |")
    for letters, name in [*DIRECTIONS.items(), ("FBW", "all")]:
        keys = [key for key in best if key.split("_")[0][-1] in letters]
        peer = sum(cudnn[key] for key in keys)
        default = sum(best[key]["default_ms"] for key in keys)
        tuned = sum(best[key]["time_ms"] for key in keys)
        if keys:
            print(f"| {name} | {len(keys)} | {peer:.3f} | {default:.3f} | {tuned:.3f} "
                  f"| {peer / default:.2f} | {peer / tuned:.2f} |")


if __name__ == "__main__":
    main()
