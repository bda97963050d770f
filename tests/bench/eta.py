#!/usr/bin/env python3
"""The ETA against the time that a real campaign on the CPU then took, from a fifth of that time on."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path
from urllib.request import urlopen

from home import fresh_home
from testbed import free_port

ROOT = Path(__file__).resolve().parents[2]
LISTS = ROOT.parent / "shared/data/commands"
CAMPAIGNS = {"resnet": ("Resnet50_v1.5_FP32_BS128.txt", 2), "inception": ("Inception3_v1_FP16_BS128.txt", 1),
             "mobilenet": ("Mobilenet_v1_FP32_BS4.txt", 4)}
TENTHS = range(2, 10)


def etas(name: str) -> tuple[list[tuple[float, float]], float, int]:
    """Each with its moment; and the campaign's seconds and jobs."""
    file, batch = CAMPAIGNS[name]
    address = f"127.0.0.1:{free_port()}"
    said = []
    with fresh_home() as home:
        command = [ROOT / "build/bin/shoal", "tune", LISTS / file, "--batch", batch, "--type", "fp32", "--name", "c",
                   "--device", "cpu", "--http", address, "--out", home, "--quiet", "--json"]
        with (home / "status.json").open("w+") as output:
            tune = subprocess.Popen(list(map(str, command)), stdout=output,
                                    env={"PATH": "/usr/bin:/bin", "SHOAL_HOME": str(home)})
            began = ended = time.monotonic()
            while tune.poll() is None:
                time.sleep(0.5)
                try:
                    status = json.load(urlopen(f"http://{address}/api/campaigns/c"))
                except OSError:
                    continue
                if status["state"] == "queued":
                    began = time.monotonic()
                elif status["state"] == "running":
                    ended = time.monotonic()
                    said.append((ended - began, status["eta_s"]))
            output.seek(0)
            return said, ended - began, json.load(output)["jobs"]["total"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CAMPAIGNS), help=", ".join(CAMPAIGNS))
    for name in parser.parse_args().names:
        said, whole_s, jobs = etas(name)
        errors = [(at / whole_s, eta / (whole_s - at) - 1) for at, eta in said if 0.2 <= at / whole_s <= 0.9]
        shown = (min(errors, key=lambda pair: abs(pair[0] - tenth / 10)) for tenth in TENTHS)
        sizes = [abs(error) for _, error in errors]
        print(f"{name}: {jobs} jobs in {whole_s:.0f} s; error", *(f"{error:+.0%} at {at:.0%};" for at, error in shown),
              f"median {statistics.median(sizes):.0%}, worst {max(sizes):.0%}, "
              f"within 20% in {statistics.mean(size <= 0.2 for size in sizes):.0%} of the answers", flush=True)
