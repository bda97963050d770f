#!/usr/bin/env python3
"""The round trips of every file in a folder of MIOpen's databases, with the largest find-db's time and memory."""

import argparse
import bz2
import os
import sqlite3
import struct
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from testbed import BUILD, ROOT, Testbed, testbed

TARGET_S = {"convert to .shoal": 1.5, "convert back": 1.5, "import": 20, "export": 5}
TARGET_MB = 300


def entries_of(path: Path) -> set[tuple[object, ...]]:
    """Read apart from Shoal's code."""
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as connection:
            rows = connection.execute("SELECT config.*, solver, params FROM perf_db JOIN config ON config.id = config")
            return {row[1:] for row in rows}
    entries: set[tuple[object, ...]] = set()
    for line in path.read_text().splitlines():
        key, record = line.split("=")
        for entry in record.split(";"):
            name, text = entry.split(":", 1)
            values = text.split(",")
            solver, ms, workspace, algorithm = (*values[:3], name) if name.startswith("miopen") else (name, *values)
            entries.add((key, solver, struct.pack("f", float(ms)), int(workspace), algorithm))
    return entries


def measure(bed: Testbed, *arguments: object) -> tuple[float, float]:
    """Seconds and peak MB. A new interpreter starts it, since a child's peak begins as its parent's size."""
    script = ("import resource, subprocess, sys, time; start = time.monotonic();"
              "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
              "print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)")
    os.sync()
    command = [sys.executable, "-c", script, str(BUILD / "bin/shoal"), *map(str, arguments)]
    seconds, megabytes = subprocess.check_output(command, cwd=bed.folder, env=bed.env).split()
    return float(seconds), float(megabytes)


def round_trips(bed: Testbed, path: Path) -> dict[str, tuple[float, float]]:
    name = f"import-{time.monotonic()}"
    kind = "perf-db-sqlite" if path.suffix == ".db" else "find-db"
    figures = {"convert to .shoal": measure(bed, "db", "convert", path, "a.shoal"),
               "convert back": measure(bed, "db", "convert", "a.shoal", f"converted/{path.name}"),
               "import": measure(bed, "import", path, "--name", name),
               "export": measure(bed, "export", name, "--format", kind, "--out", "exported")}
    subprocess.run(["cmp", f"converted/{path.name}", f"exported/{path.name}"], cwd=bed.folder, check=True)
    return figures


def enlarged(path: Path, copies: int) -> Path:
    """Each copy has other batch sizes. The copies follow each other, so the file is not sorted."""
    larger = path.parent / "larger" / path.name
    larger.parent.mkdir()
    with larger.open("w") as output:
        for copy in range(copies):
            for line in path.read_text().splitlines():
                fields = line.split("-")
                batch = 7 if "x" in fields[3] else 9
                fields[batch] = str(int(fields[batch]) + 10000 * copy)
                print("-".join(fields), file=output)
    return larger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT.parent / "shared/data/miopen-db")
    arguments = parser.parse_args()
    with testbed() as (bed, _):
        bed.shoal("status")
        figures: dict[Path, dict[str, tuple[float, float]]] = {}
        for packed in sorted(arguments.folder.glob("*.bz2")):
            path = bed.folder / packed.stem
            path.write_bytes(bz2.decompress(packed.read_bytes()))
            figures[path] = round_trips(bed, path)
            entries = entries_of(path)
            if entries != entries_of(bed.folder / "exported" / path.name):
                sys.exit(f"{path.name} did not come back whole")
            print(f"{path.name}: {len(entries)} entries came back both ways; {path.stat().st_size / 1e6:.1f} MB, "
                  f"{(bed.folder / 'a.shoal').stat().st_size / 1e6:.2f} MB as .shoal", flush=True)
        largest = max((path for path in figures if path.suffix == ".txt"), key=lambda path: path.stat().st_size)
        tenfold = round_trips(bed, enlarged(largest, 10))
        print(f"{largest.name}, and ten times as much:")
        for step, (seconds, megabytes) in figures[largest].items():
            print(f"  {step}: {seconds:.2f} s (< {TARGET_S[step]}), {megabytes:.0f} MB (< {TARGET_MB}); "
                  f"{tenfold[step][0] / seconds:.1f} times the time, "
                  f"{tenfold[step][1] / megabytes:.1f} times the memory")


if __name__ == "__main__":
    main()
