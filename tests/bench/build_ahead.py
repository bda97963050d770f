#!/usr/bin/env python3
"""How long a campaign holds a GPU, with empty caches and after a builder that sees no GPU has compiled ahead."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def measure(arguments: argparse.Namespace, folder: Path, ahead: bool) -> None:
    shoal = arguments.programs / "shoal"
    # NVRTC has a cache of its own, which the first run would fill for the second.
    env = os.environ | {"SHOAL_HOME": str(folder), "SHOAL_DB": "", "CUDA_CACHE_DISABLE": "1"}
    with subprocess.Popen([shoal, "serve", "--listen", "tcp://127.0.0.1:0", "--quiet"], env=env, text=True,
                          stdout=subprocess.PIPE) as server:
        assert server.stdout
        url = server.stdout.readline().strip()

        def agent(name: str, *options: str, **variables: str) -> str:
            began = time.monotonic()
            log = subprocess.run([arguments.programs / "shoal-agent", "--coordinator", url, "--exit-when-idle", "-v",
                                  *options], env=env | {"SHOAL_HOME": str(folder / name)} | variables, text=True,
                                 stderr=subprocess.PIPE, check=True).stderr
            return f"{name} {time.monotonic() - began:.1f} s and {log.count('debug: compiled ')} compilations"

        try:
            subprocess.run([shoal, "submit", arguments.list, "--layout", arguments.layout, "--name", "c", "--quiet",
                            "--target", arguments.target], env=env, check=True, stdout=subprocess.DEVNULL)
            builder = agent("builder", "--build-only", CUDA_VISIBLE_DEVICES="") if ahead else "no builder"
            device = agent("GPU", "--device", "cuda:0")
            status = json.loads(subprocess.check_output([shoal, "status", "c", "--json"], env=env))
            print(f"{builder}; {device}; {status['jobs']['done']} jobs done, {status['trials']} trials")
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list")
    parser.add_argument("layout")
    parser.add_argument("--target", default="sm90_132")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    options = parser.parse_args()
    for with_builder in (False, True):
        with tempfile.TemporaryDirectory() as home:
            measure(options, Path(home), with_builder)
