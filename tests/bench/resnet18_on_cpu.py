#!/usr/bin/env python3
"""Times the tuning of examples/resnet18.txt on the CPU from an empty home, and how quickly Ctrl-C stops it.

The tuned speed is also given as a share of the core's multiply-add peak, which fma_peak.c measures."""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DELAYS_S = [0.1, 0.3, 0.6, 1, 1.5, 2, 3, 5, 8]
# What Shoal compiles each target for, and its vectors' size in bytes.
INSTRUCTION_SETS = {"cpu-avx512": ("x86-64-v4", 64), "cpu-avx2": ("x86-64-v3", 32), "cpu-sse2": ("x86-64", 16),
                    "cpu-neon": ("armv8-a", 16)}


def start(home: str) -> subprocess.Popen[bytes]:
    command = [ROOT / "build/bin/shoal", "tune", ROOT / "examples/resnet18.txt", "--device", "cpu", "--out", home]
    return subprocess.Popen([*map(str, command), "--json"], env={**os.environ, "SHOAL_HOME": home, "SHOAL_DB": ""},
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)


def processes_of(home: str) -> int:
    """PostgreSQL overwrites its environment, and is known by its working folder."""
    count = 0
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            count += home.encode() in (entry / "environ").read_bytes() or home in os.readlink(entry / "cwd")
        except OSError:
            continue
    return count


def peak_gflops(target: str) -> float:
    architecture, vector_bytes = INSTRUCTION_SETS[target]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([os.environ.get("SHOAL_CC") or "cc", "-O2", "-ffp-contract=fast", f"-march={architecture}",
                        f"-DVECTOR_BYTES={vector_bytes}", ROOT / "tests/bench/fma_peak.c", "-o", f"{folder}/peak"],
                       check=True)
        return float(subprocess.check_output([f"{folder}/peak"]))


def whole_run() -> float:
    """Returns the share of the peak."""
    with tempfile.TemporaryDirectory() as home:
        began = time.monotonic()
        results = json.loads(start(home).communicate()[0])["results"]
        elapsed = time.monotonic() - began
    default, tuned, flop = (sum(r["occurrences"] * r[name] for r in results)
                            for name in ("default_ms", "time_ms", "flop"))
    print(f"{results[0]['target']} ({results[0]['model']}), {len(os.sched_getaffinity(0))} cores: {elapsed:.1f} s, "
          f"{sum(r['verified'] for r in results)} verified results, at least {min(r['trials'] for r in results)} "
          f"trials each; network {default:.1f} ms by default, {tuned:.1f} ms tuned, {flop / tuned / 1e6:.0f} GFLOP/s")
    peak = peak_gflops(results[0]["target"])
    share: float = flop / tuned / 1e6 / peak
    print(f"The core's multiply-add peak is {peak:.0f} GFLOP/s; the network reaches {share:.2f}")
    return share


def interrupted_run(delay_s: float) -> None:
    with tempfile.TemporaryDirectory() as home:
        process = start(home)
        time.sleep(delay_s)
        began = time.monotonic()
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
        print(f"Ctrl-C after {delay_s} s: ended in {time.monotonic() - began:.2f} s, "
              f"leaving {processes_of(home)} processes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-interruptions", action="store_true", help="leave out the runs with Ctrl-C")
    delays = [] if parser.parse_args().no_interruptions else DELAYS_S
    whole_run()
    for delay in delays:
        interrupted_run(delay)
