#!/usr/bin/python3 -S
"""Stands in for MIOpenDriver, on 2-D convolutions in NCHW. It computes nothing, and plays what a test has written.

STAND_IN_FOLDER holds play.json, and gets a line in journal.txt for each run. The play may give a "version", and has a
scene for each batch size, or else the one named "other":

    solvers     name: {algorithm, ms, workspace, and perhaps: find_ms; space, the count of its configs; blob, the size
                of its kernel; search, find and alone, each an act for that step}
    act         one for the start of each run
    unnamed     the solution reads 0/UNKNOWN
    skipped     an algorithm that has a solver with too large a workspace, so that no find-db is written
    key         what it takes the problem for

An act is one of ACTS or, where a solver is searched or run, "fail", "wrong", "unverified", "timeless", "unlisted"
or "other".
"""

import json
import os
import sys
import time

HOME = os.environ["STAND_IN_FOLDER"]
TARGET = "gfx90a68"
SWITCHES = {"GEMM": "GEMM", "Direct": "DIRECT", "FFT": "FFT", "Winograd": "WINOGRAD", "ImplicitGEMM": "IMPLICIT_GEMM"}
NUMBERS = {"GEMM": 0, "Direct": 1, "FFT": 2, "Winograd": 3, "ImplicitGEMM": 5}
LONG_FLAGS = dict(n="batchsize", c="in_channels", H="in_h", W="in_w", k="out_channels", y="fil_h", x="fil_w", p="pad_h",
                  q="pad_w", u="conv_stride_h", v="conv_stride_w", l="dilation_h", j="dilation_w", F="forw")
DIRECTIONS = {1: ("F", "Fwd", "Forward", "Forward Convolution"),
              2: ("B", "BwdData", "Backward Data", "Backward Convolution Data"),
              4: ("W", "BwdWeights", "Backward Weights", "Backward Convolution Weights")}
TYPES = {"conv": "FP32", "convfp16": "FP16", "convbfp16": "BF16"}


def log(level, function, text):
    print(f"MIOpen(HIP): {level} [{function}] {text}", file=sys.stderr, flush=True)


def give_up(status, text):
    print(f"MIOpen Error: {text}", file=sys.stderr)
    print(f"RunForwardGPU() FAILED, rc = {status:#x}")
    sys.exit(status)


def abort():
    print("terminate called\n  what():  out of luck \x1b[2J", file=sys.stderr, flush=True)
    os.abort()


def hang():
    """With a child, as a compiler would be."""
    os.fork()
    time.sleep(3600)


def wait_at_gate():
    child = os.fork()
    while child == 0 or os.path.exists(f"{HOME}/gate"):
        time.sleep(0.02)


def babble():
    while True:
        log("Info", "Babble", "and so on")
        time.sleep(0.01)


def flood():
    for _ in range(16):
        os.write(2, b"\xff\0x" * (1 << 20))
    os.write(2, b"\n" + b"Searching for nothing\n" * 10000)


ACTS = {"abort": abort, "hang": hang, "gate": wait_at_gate, "babble": babble, "flood": flood, "nothing": sys.exit,
        "bad value": lambda: sys.exit("Error: a bad value"), "status 7": lambda: give_up(7, "the launch failed")}


def perform(act):
    ACTS.get(act, lambda: None)()
    return act


def read_keys(verb, words):
    flags = {LONG_FLAGS.get(flag[1:], flag[2:]): value for flag, value in zip(words[::2], words[1::2])}
    n, c, h, w, k, fh, fw, ph, pw, sh, sw, dh, dw, direction = (int(flags[name]) for name in LONG_FLAGS.values())
    x, y = (c, h, w), (k, (h + 2 * ph - dh * (fh - 1) - 1) // sh + 1, (w + 2 * pw - dw * (fw - 1) - 1) // sw + 1)
    a, b = (x, y) if direction == 1 else (y, x)
    end = ["NCHW", TYPES[verb], DIRECTIONS[direction][0]]
    find = [*a, f"{fh}x{fw}", *b, n, f"{ph}x{pw}", f"{sh}x{sw}", f"{dh}x{dw}", 0, *end]
    perf = [2, *a, 1, fh, fw, 1, b[0], n, ph, pw, 0, sh, sw, 0, dh, dw, 0, 0, 1, *end]
    return n, DIRECTIONS[direction], "-".join(map(str, find)), "x".join(map(str, perf))


def write_record(path, key, entries):
    with open(path, "w") as file:
        file.write(f"{key}={';'.join(f'{solver}:{values}' for solver, values in entries.items())}\n")
    with open(f"{path}.time", "w") as file:
        file.write("1")


def write_kernels(kernels):
    import bz2
    import hashlib
    import sqlite3
    db = sqlite3.connect(f"{os.environ['MIOPEN_CUSTOM_CACHE_DIR']}/{TARGET}.ukdb")
    db.executescript("PRAGMA synchronous = OFF; CREATE TABLE kern_db (id INTEGER PRIMARY KEY ASC,"
                     " kernel_name TEXT NOT NULL, kernel_args TEXT NOT NULL, kernel_blob BLOB NOT NULL,"
                     " kernel_hash TEXT NOT NULL, uncompressed_size INT NOT NULL);"
                     "CREATE UNIQUE INDEX idx_kern_db ON kern_db (kernel_name, kernel_args)")
    for name, params, size in kernels:
        code = hashlib.shake_128(name.encode()).digest(size) if size else f"{name} {params} ".encode() * 100
        db.execute("INSERT INTO kern_db VALUES (NULL, ?, ?, ?, ?, ?)",
                   (f"{name}.s.o", f"-DP={params} -mcpu=gfx90a", code if size else bz2.compress(code),
                    hashlib.md5(code).hexdigest(), 0 if size else len(code)))
    db.commit()
    db.close()


def search(name, solver):
    """Each config is faster than the one before, and takes a second of the time limit. Gives the best one's params."""
    total = min(solver["space"], int(os.environ.get("MIOPEN_DEBUG_TUNING_ITERATIONS_MAX", 1 << 30)))
    tried = min(total, -(-int(os.environ.get("MIOPEN_TUNING_TIME_MS_MAX", 1 << 30)) // 1000))
    log("Warning", "GetAllConfigs", f"{name}: Searching the best solution among {solver['space']}...")
    if total == 0 or solver.get("search") == "fail":
        log("Warning", "GenericSearch", f"Done: {total}/{total}/{total}, best #0 3.40282e+38 0,0")
        log("Error", "FindSolutionImpl", f"Search failed for: {name}: Search failed")
        return None
    best = 3.40282e+38
    for i in range(tried):
        before, best, params = best, solver["ms"] * (solver["space"] - i), f"Tile<{i + 1}, 4> x"
        log("Info", "GenericSearch", f"#{i}/0/{total} {best:g} < {before:g} {params}")
        log("Warning", "Monitor", f"{i}/0/{total} {best:g}, best within recent 1: {best:g} #{i} {params}, ETA:3 sec.")
        if i == 1:
            perform(solver.get("search"))
    log("Warning", "GenericSearch", f"Done: {total}/0/{total}, best #{tried - 1} {best:g} {params}")
    log("Warning", "GenericSearch", f"...Score: 2 (default time {2 * best:g})")
    return params


def time_of(solver, params):
    return solver["ms"] * (solver.get("space", 0) + 1 - (int(params[5:].split(",")[0]) if params else 0))


def applicable(scene, named):
    solvers = {name: solver for name, solver in scene["solvers"].items()
               if os.environ.get(f"MIOPEN_DEBUG_CONV_{SWITCHES[solver['algorithm']]}") != "0"}
    for name in named:
        if not name.startswith(("Conv", "Gemm")):
            give_up(3, f"Invalid value of MIOPEN_DEBUG_FIND_ONLY_SOLVER: {name}")
    if named:
        return {name: solver for name, solver in solvers.items() if name in named}
    hidden = "ConvBinWinograd3x3U" in solvers
    return {name: solver for name, solver in solvers.items() if not hidden or solver["algorithm"] == "Winograd"}


def run_winner(scene, words, name, solver, ms, act):
    solution = "0/UNKNOWN" if scene.get("unnamed") else "85/ConvOther" if act == "other" else f"84/{name}"
    print(f"MIOpen {words[2]} Conv. Algorithm: {NUMBERS[solver['algorithm']]}, Solution: {solution}")
    print(f"GPU Kernel Time {words[2]} Conv. Elapsed: {0 if act == 'timeless' else ms:f} ms (average)")
    print("stats: name, n, c, ho, wo, x, y, k, flopCnt, bytesRead, bytesWritten, GFLOPs, GB/s, timeMs")
    if act == "wrong":
        print(f"{words[3]} FAILED: 0.5 > 1.5e-06")
    elif act != "unverified":
        print(f"{words[3]} Verifies OK on GPU reference (2.5e-08 < 1.5e-06)")
    if act == "fail":
        print("RunBackwardGPU() FAILED, rc = 0x70000")


def main():
    folder = os.environ["MIOPEN_USER_DB_PATH"]
    with open(f"{HOME}/play.json") as file:
        play = json.load(file)
    with open(f"{HOME}/journal.txt", "a") as file:
        variables = {name: value for name, value in os.environ.items() if name.startswith(("MIOPEN", "HIP", "TMPDIR"))}
        print(json.dumps(dict(argv=sys.argv[1:], variables=variables, files=os.listdir(folder),
                              mode=os.stat(folder).st_mode & 0o777)), file=file)
    print("MIOpenDriver", *sys.argv[1:], flush=True)
    if sys.argv[1] not in TYPES:
        return
    batch, words, key, perf_key = read_keys(sys.argv[1], sys.argv[2:])
    scene = play.get(str(batch), play["other"])
    perform(scene.get("act"))
    stem = f"{folder}/{TARGET}.HIP.{play.get('version', '3_3_0_abc123')}"
    named = [name for name in os.environ.get("MIOPEN_DEBUG_FIND_ONLY_SOLVER", "").split(";") if name]
    searches = os.environ["MIOPEN_FIND_ENFORCE"] == "4"
    solvers, params = applicable(scene, named), {}
    if os.path.exists(f"{stem}.udb.txt"):
        with open(f"{stem}.udb.txt") as file:
            records = dict(line.rstrip("\n").split("=") for line in file)
        params = dict(entry.split(":") for entry in records[perf_key].split(";"))
    for name, solver in list(solvers.items()):
        if searches and "space" in solver:
            if best := search(name, solver):
                params[name] = best
                write_record(f"{stem}.udb.txt", perf_key, params)
            else:
                del solvers[name]
    if not solvers:
        give_up(7, "No suitable algorithm was found to execute the required convolution")

    times = {name: time_of(solver, params.get(name)) for name, solver in solvers.items()}
    found = {name: f"{solver.get('find_ms', 0.4 * times[name]):g},{solver['workspace']},"
                   f"miopenConvolution{words[1]}Algo{solver['algorithm']}"
             for name, solver in solvers.items() if named or solver.get("find") != "unlisted"}
    for name, solver in solvers.items():
        log("Info", "EvaluateInvokers", f"{name}: a_kernel/b: {solver.get('find_ms', 0.4 * times[name]):g} >= 0.1")
    if "skipped" not in scene or named or os.environ.get(f"MIOPEN_DEBUG_CONV_{SWITCHES[scene['skipped']]}") == "0":
        write_record(f"{stem}.ufdb.txt", scene.get("key", key), found)
    write_kernels([(name, params.get(name, ""), solver.get("blob")) for name, solver in solvers.items()]
                  + [("Candidate", "", None)] * searches)
    winner = min(times, key=times.get)
    act = perform(solvers[winner].get("alone" if named and not searches else "find"))
    run_winner(scene, words, winner, solvers[winner], times[winner], act)


main()
